"""Charts as PNG images for pages, Dagster and MLflow. A chart's title is also the start of its alt text."""

import base64
import io
import re
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import matplotlib.style
import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch
from matplotlib.ticker import FuncFormatter, NullFormatter
from numpy.typing import ArrayLike

from aml_pipeline.reports.page import display

# Chosen to stay apart for colour-blind readers.
_COLOURS = ["#1f5a96", "#e69f00", "#009e73", "#d55e00", "#56b4e9", "#cc79a7", "#7a7f87", "#1c2530"]
_MUTED = "#5a6675"
_STYLE = {
    "text.parse_math": False,  # a bank named with two dollar signs is not a formula
    "font.size": 9,
    "axes.prop_cycle": f"cycler(color={_COLOURS})",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": _MUTED,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#e6e9ee",
    "legend.frameon": False,
}


@dataclass(frozen=True)
class Chart:
    png: bytes
    alt: str

    @property
    def data_uri(self) -> str:
        return f"data:image/png;base64,{base64.b64encode(self.png).decode()}"

    @property
    def markdown(self) -> str:
        alt = re.sub(r"([\\\[\]<>`])", r"\\\1", " ".join(self.alt.split()))
        return f"![{alt}]({self.data_uri})"


@dataclass(frozen=True)
class Line:
    """`x` holds numbers, dates or names (such as months). A missing `y` leaves a gap."""

    label: str
    x: ArrayLike
    y: ArrayLike
    low: ArrayLike | None = None
    high: ArrayLike | None = None


def lines(
    title: str,
    series: Sequence[Line],
    *,
    x_label: str = "",
    y_label: str = "",
    x_format: str | None = None,
    y_format: str | None = None,
    error_bars: bool = False,
    diagonal: bool = False,
    log_x: bool = False,
    log_y: bool = False,
) -> Chart:
    """Intervals are bands, or error bars on request. The formats are those of `page.display`."""
    with _axes(title, x_label, y_label) as axes:
        axes.set(xscale="log" if log_x else "linear", yscale="log" if log_y else "linear")
        names = list(dict.fromkeys(x for line in series for x in pd.Series(line.x) if isinstance(x, str)))
        handles: list[Artist] = []
        for line in series:
            x = pd.Series(line.x)
            if names or x.empty:
                x = x.map(names.index).astype(int)
            (drawn,) = axes.plot(x, _numbers(line.y), marker="o" if len(x) <= 30 else "", markersize=3.5)
            handles.append(drawn)
            if line.low is not None and line.high is not None:
                interval = (x, _numbers(line.low), _numbers(line.high))
                # A band around a single point has no width.
                if error_bars or len(x) == 1:
                    axes.vlines(*interval, color=drawn.get_color(), linewidth=1.2)
                else:
                    axes.fill_between(*interval, color=drawn.get_color(), alpha=0.15, linewidth=0)
        if diagonal:
            limits = (*axes.get_xlim(), *axes.get_ylim())
            span = (min(limits), max(limits))
            axes.plot(span, span, color=_MUTED, linestyle="--", linewidth=0.8, zorder=1)
            axes.set(xlim=span, ylim=span)
        if names:
            _name_columns(axes, names)
        elif log_x or x_format:
            _format_ticks(axes.xaxis, x_format)
        _format_ticks(axes.yaxis, y_format)
        axes.grid()
        return _finish(axes, "Lines", [line.label for line in series], handles)


def horizontal_bars(
    title: str,
    values: Mapping[str, float | None] | pd.Series,
    *,
    low: ArrayLike | None = None,
    high: ArrayLike | None = None,
    x_label: str = "",
    value_format: str | None = None,
) -> Chart:
    """One bar for each name, from the top down in the order given, with its value and any interval."""
    names, lengths = [name for name, _ in values.items()], _numbers([value for _, value in values.items()])
    places = np.arange(len(names))
    with _axes(title, x_label, "", height=1.1 + 0.26 * len(names)) as axes:
        axes.barh(places, np.nan_to_num(lengths), height=0.68)
        ends = np.fmax(lengths, 0)
        if low is not None and high is not None:
            axes.hlines(places, _numbers(low), _numbers(high), color=_COLOURS[1], linewidth=1.5)
            ends = np.fmax(ends, _numbers(high))
        texts = [display(length, value_format) for length in lengths]
        for place, end, text in zip(places, ends, texts, strict=True):
            axes.annotate(text, (end, place), (4, 0), textcoords="offset points", va="center")
        axes.set_yticks(places, [_short(name) for name in names])
        axes.set_ylim(max(len(names), 1) - 0.4, -0.6)
        axes.margins(x=0.1)
        _format_ticks(axes.xaxis, value_format)
        axes.grid(axis="x")
        return _finish(axes, "Bars", [f"{name} {text}" for name, text in zip(names, texts, strict=True)])


def bars(
    title: str, table: pd.DataFrame, *, stacked: bool = False, y_label: str = "", y_format: str | None = None
) -> Chart:
    """A group of bars for each row of the table, named by its index, and a colour for each column."""
    with _axes(title, "", y_label) as axes:
        places, floor = np.arange(len(table)), np.zeros(len(table))
        handles = []
        for number, (_, values) in enumerate(table.items()):
            heights = np.nan_to_num(_numbers(values))
            if stacked:
                handles.append(axes.bar(places, heights, 0.7, bottom=floor))
                floor = floor + heights
            else:
                width = 0.8 / table.shape[1]
                handles.append(axes.bar(places - 0.4 + (number + 0.5) * width, heights, width))
        _name_columns(axes, list(table.index))
        _format_ticks(axes.yaxis, y_format)
        axes.grid(axis="y")
        return _finish(axes, "Stacked bars" if stacked else "Bars", list(table.columns), handles)


def histograms(
    title: str, samples: Mapping[str, ArrayLike], *, x_label: str = "", bins: int = 40, log_x: bool = False
) -> Chart:
    """Outlines over shared bins, each as shares of its own sample, so that a rare class stays visible."""
    numbers = [values[np.isfinite(values)] for values in map(_numbers, samples.values())]
    if log_x:
        # Zero has no place on the axis, so it is counted in the first bin.
        least = min((values[values > 0].min() for values in numbers if (values > 0).any()), default=1)
        numbers = [np.log10(np.maximum(values, least)) for values in numbers]
    edges = np.histogram_bin_edges(np.concatenate([[], *numbers]), bins)
    with _axes(title, x_label, "Share") as axes:
        axes.set_xscale("log" if log_x else "linear")
        handles = [
            axes.stairs(
                np.histogram(values, edges)[0] / max(len(values), 1),
                10**edges if log_x else edges,
                linewidth=1.5,
            )
            for values in numbers
        ]
        _format_ticks(axes.xaxis, None)
        _format_ticks(axes.yaxis, ".0%")
        axes.grid(axis="y")
        return _finish(axes, "Histograms", list(samples), handles)


def heat_map(
    title: str, table: pd.DataFrame, *, value_format: str | None = None, darkest: float | None = None
) -> Chart:
    """The table's cells with their values, shaded up to `darkest` (default: the largest)."""
    cells = _numbers(table.to_numpy().ravel()).reshape(table.shape)
    with _axes(title, "", "", height=1.3 + 0.3 * len(table)) as axes:
        if cells.size:
            image = axes.imshow(cells, cmap="Blues", vmax=darkest, aspect="auto", interpolation="nearest")
            shades = np.asarray(image.norm(cells))
            for (row, column), value in np.ndenumerate(cells):
                colour = "white" if shades[row, column] > 0.6 else "black"
                text = display(value, value_format)
                axes.text(column, row, text, ha="center", va="center", color=colour, fontsize=8)
        _name_columns(axes, list(table.columns))
        axes.set_yticks(range(len(table)), [_short(name) for name in table.index])
        axes.spines[:].set_visible(False)
        axes.tick_params(length=0)
        return _finish(axes, "Heat map", list(table.index))


def network(title: str, edges: pd.DataFrame, *, top: int = 16, most_edges: int = 60) -> Chart:
    """The `top` nodes by weight on a circle, and the heaviest arrows between them.

    The three columns of `edges` are the source, the target and a positive weight, under any names.
    """
    edges = edges.set_axis(["source", "target", "weight"], axis=1).astype({"weight": float})
    flows = edges[edges.source != edges.target].groupby(["source", "target"], as_index=False).weight.sum()
    strength = flows.melt("weight", value_name="node").groupby("node").weight.sum().nlargest(top)
    flows = flows[flows.source.isin(strength.index) & flows.target.isin(strength.index)]
    angles = np.pi / 2 - 2 * np.pi * (np.arange(len(strength)) + 0.5) / max(len(strength), 1)
    points = {node: (np.cos(a), np.sin(a)) for node, a in zip(strength.index, angles, strict=True)}
    with _axes(title, "", "", height=5) as axes:
        for source, target, weight in flows.nlargest(most_edges, "weight").itertuples(index=False):
            size = np.sqrt(weight / flows.weight.max())
            arrow = FancyArrowPatch(
                points[source],
                points[target],
                arrowstyle="-|>",
                connectionstyle="arc3,rad=0.15",  # so that the two directions of a pair lie apart
                mutation_scale=7 + 7 * size,
                linewidth=0.3 + 3 * size,
                alpha=0.2 + 0.6 * size,
                color=_COLOURS[0],
                shrinkA=10,
                shrinkB=10,
            )
            axes.add_patch(arrow)
        for node, (x, y) in points.items():
            axes.scatter(x, y, 25 + 300 * strength[node] / strength.max(), _COLOURS[1], zorder=3)
            axes.text(1.1 * x, 1.1 * y, _short(node, 28), ha="left" if x > 0 else "right", va="center")
        axes.set(xlim=(-2, 2), ylim=(-1.2, 1.2), aspect="equal")
        axes.set_axis_off()
        return _finish(axes, "Directed graph", list(strength.index))


@contextmanager
def _axes(title: str, x_label: str, y_label: str, height: float = 3.6) -> Iterator[Axes]:
    # From matplotlib's own defaults, so that a user's matplotlibrc changes no report.
    with matplotlib.style.context(["default", _STYLE]):
        figure = Figure(figsize=(8, height), layout="constrained")
        figure.suptitle(textwrap.fill(title, 80), x=0.005, ha="left", fontsize=10.5, fontweight="bold")
        yield figure.add_subplot(xlabel=x_label, ylabel=y_label)


def _finish(
    axes: Axes, kind: str, names: Sequence[object], handles: Sequence[Artist | tuple[Artist, ...]] = ()
) -> Chart:
    figure = axes.get_figure(root=True)
    assert figure is not None
    if len(handles) > 1:
        axes.legend(handles, [_short(name, 28) for name in names], loc="upper left", bbox_to_anchor=(1.01, 1))
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=150, metadata={"Software": None})
    content = "; ".join(map(str, names)) or "no data"
    return Chart(image.getvalue(), " ".join(f"{figure.get_suptitle()}. {kind}: {content}.".split()))


def _numbers(values: object) -> np.ndarray:
    return pd.to_numeric(pd.Series(values)).to_numpy(dtype=float, na_value=np.nan)


def _short(name: object, length: int = 44) -> str:
    text = " ".join(str(name).split())
    return text if len(text) <= length else f"{text[: length - 1]}…"


def _name_columns(axes: Axes, names: Sequence[object]) -> None:
    step = len(names) // 30 + 1
    texts = [_short(name, 24) for name in names[::step]]
    crowded = len(texts) * max(map(len, texts), default=0) > 70
    axes.set_xticks(
        range(0, len(names), step), texts, rotation=35 if crowded else 0, ha="right" if crowded else "center"
    )


def _format_ticks(axis: Axis, spec: str | None) -> None:
    # Also on log axes, whose usual labels are written in the mathtext that is switched off.
    axis.set_major_formatter(FuncFormatter(lambda value, _: format(value, spec or ",.10g")))
    low, high = axis.get_view_interval()
    within_a_decade = axis.get_scale() == "log" and high < 10 * low
    axis.set_minor_formatter(axis.get_major_formatter() if within_a_decade else NullFormatter())
