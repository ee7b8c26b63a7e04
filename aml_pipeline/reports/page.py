"""Self-contained HTML reports: one file, no script, no request to anywhere, all text escaped."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, time
from decimal import Decimal
from numbers import Integral, Real
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import jinja2
import pandas as pd

from aml_pipeline.store.files import write_text

if TYPE_CHECKING:
    from aml_pipeline.reports.charts import Chart

_templates = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def display(value: Any, spec: str | None = None) -> str:
    """A value as a page shows it. `spec` is a format for numbers, such as `.1%` or `,.0f`."""
    if isinstance(value, list | tuple):
        return ", ".join(display(item, spec) for item in value) or "–"
    if pd.isna(value) is True:
        return "–"
    if pd.api.types.is_bool(value):
        return "yes" if value else "no"
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d}" if value.time() == time() else f"{value:%Y-%m-%d %H:%M}"
    if isinstance(value, Integral):
        return format(value, spec or ",")
    if isinstance(value, Real | Decimal):
        size = abs(float(value))
        # A small rate must not read as zero.
        return format(value, spec or (",.0f" if size >= 1000 else ".2g" if 0 < size < 0.001 else ".3f"))
    return str(value)


@dataclass
class Section:
    """Blocks appear in the order of the calls, which can be chained."""

    title: str
    blocks: list[dict[str, Any]] = field(default_factory=list)

    def paragraph(self, text: str) -> Self:
        return self._add("paragraph", text=text)

    def bullets(self, lines: Sequence[str]) -> Self:
        return self._add("bullets", lines=list(lines))

    def facts(self, facts: Mapping[str, object]) -> Self:
        """A few key figures, each large under its label."""
        return self._add("facts", facts={label: display(value) for label, value in facts.items()})

    def table(self, frame: pd.DataFrame, formats: Mapping[str, str] = {}, caption: str = "") -> Self:
        """The frame's columns, without its index. `formats` gives a column's `spec` for `display`."""
        columns = [
            [display(value, formats.get(str(name))) for value in values] for name, values in frame.items()
        ]
        return self._add(
            "table",
            caption=caption,
            headers=list(map(str, frame.columns)),
            numeric=[_holds_numbers(values) for _, values in frame.items()],
            rows=list(zip(*columns, strict=True)),
        )

    def chart(self, chart: "Chart", caption: str = "") -> Self:
        return self._add("chart", chart=chart, caption=caption)

    def _add(self, kind: str, **content: object) -> Self:
        self.blocks.append({"kind": kind, **content})
        return self


@dataclass
class Page:
    title: str
    subtitle: str = ""
    banner: str | None = None
    """A warning above everything else, such as that the data is synthetic."""
    sections: list[Section] = field(default_factory=list)

    def section(self, title: str) -> Section:
        self.sections.append(Section(title))
        return self.sections[-1]

    def write(self, path: Path) -> None:
        write_text(path, _templates.get_template("page.html").render(page=self))


def _holds_numbers(values: pd.Series) -> bool:
    return pd.api.types.infer_dtype(values) in {"integer", "floating", "mixed-integer-float", "decimal"}
