from decimal import Decimal
from html.parser import HTMLParser

import matplotlib
import numpy as np
import pandas as pd
import pytest

from aml_pipeline.reports import charts
from aml_pipeline.reports.page import Page, display

AWKWARD = '_Қазақ "><script>$\\frac$'
GAPPY = [0.2, None, 0.5]
TABLE = pd.DataFrame({AWKWARD: GAPPY, "other": [1, 2, 3]}, index=[AWKWARD, "b", "c"])
EDGES = pd.DataFrame({"from": [AWKWARD, "b", "c", "c"], "to": ["b", AWKWARD, "b", "c"], "sum": [5, 4, 1, 99]})


class Parsed(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data.strip())


@pytest.mark.parametrize(
    ("value", "spec", "shown"),
    [
        (None, ".1%", "–"),
        (pd.NaT, None, "–"),
        (np.nan, None, "–"),
        (np.True_, None, "yes"),
        (np.int64(175683), None, "175,683"),
        (np.float32(0.25), ".1%", "25.0%"),
        (0.00004, None, "4e-05"),
        (Decimal("1234567.89"), None, "1,234,568"),
        (pd.Timestamp("2025-08-01"), None, "2025-08-01"),
        ([1, 7], None, "1, 7"),
        ("007", ".1%", "007"),
    ],
)
def test_display(value, spec, shown):
    assert display(value, spec) == shown


def test_a_page_escapes_all_text_and_refers_only_to_itself(tmp_path):
    page = Page(AWKWARD, AWKWARD, AWKWARD)
    section = page.section(AWKWARD).paragraph(AWKWARD).bullets([AWKWARD]).facts({AWKWARD: AWKWARD})
    section.table(TABLE.reset_index(), {AWKWARD: ".0%"}, AWKWARD).chart(
        charts.Chart(b"png", AWKWARD), AWKWARD
    )
    page.write(tmp_path / "page.html")

    parsed = Parsed((tmp_path / "page.html").read_text(encoding="utf-8"))
    assert "script" not in {tag for tag, _ in parsed.tags}
    assert parsed.texts.count(AWKWARD) == 14
    assert {"20%", "–"} <= set(parsed.texts)
    addresses = [
        attributes[name] for _, attributes in parsed.tags for name in attributes.keys() & {"src", "href"}
    ]
    assert addresses == ["data:,", "#section-1", "data:image/png;base64,cG5n"]
    assert dict(parsed.tags)["img"]["alt"] == AWKWARD


DRAWINGS = {
    "lines": lambda table: charts.lines(
        AWKWARD, [charts.Line(name, table.index, y, y / 2, y * 2) for name, y in table.items()], log_y=True
    ),
    "horizontal_bars": lambda table: charts.horizontal_bars(AWKWARD, table[AWKWARD]),
    "bars": lambda table: charts.bars(AWKWARD, table, stacked=True),
    "histograms": lambda table: charts.histograms(AWKWARD, dict(table.items()), log_x=True),
    "heat_map": lambda table: charts.heat_map(AWKWARD, table),
    "network": lambda table: charts.network(AWKWARD, EDGES.head(len(table))),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("draw", DRAWINGS.values(), ids=DRAWINGS)
def test_a_chart_takes_any_text_gaps_and_no_data(draw):
    full, empty = draw(TABLE), draw(TABLE.head(0))
    assert full.png.startswith(b"\x89PNG") and full.png != empty.png
    assert full.alt.count(AWKWARD) == 2


def test_a_chart_depends_on_neither_row_order_nor_the_users_style():
    first = charts.network("Flows", EDGES, top=2)
    with matplotlib.rc_context({"font.family": "serif", "figure.facecolor": "red"}):
        assert charts.network("Flows", EDGES[::-1], top=2) == first
    assert first.alt == f"Flows. Directed graph: b; {AWKWARD}."


def test_markdown_keeps_the_alt_text_inside_the_image():
    assert charts.Chart(b"png", "a](x)\n<b>").markdown == r"![a\](x) \<b\>](data:image/png;base64,cG5n)"
