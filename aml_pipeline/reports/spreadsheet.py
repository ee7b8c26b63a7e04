"""Tables as CSV and xlsx files that open correctly in Excel. Users' text stays text in both."""

import csv
import math
import re
from collections.abc import Mapping, Sequence
from datetime import date, datetime
from decimal import Decimal
from numbers import Real
from pathlib import Path

import pandas as pd
from xlsxwriter import Workbook
from xlsxwriter.format import Format
from xlsxwriter.utility import xl_range_abs
from xlsxwriter.worksheet import Worksheet

from aml_pipeline.store.files import replacing

ROWS_PER_SHEET = 1_048_575
"""Excel's limit, less the header."""

_NOTES_SHEET = "Notes"
_WIDEST = 60
_STARTS_A_FORMULA = re.compile(r"\s*[=+\-@]")
_NEGATIVE_INTEGER = re.compile(r"-\d+")
_CHANGED_AS_A_NUMBER = re.compile(r"0\d+|\d{12,}|\d+[eE]\d+")
# Where the list separator is a semicolon, Excel splits a line there, whatever quotes stand around the field.
_FORMULA_AFTER_A_BREAK = re.compile(r"([;\r\n][\s\"]*)(?=[=+\-@])")


def write_csv(path: Path, frame: pd.DataFrame) -> None:
    """Comma-separated UTF-8, with the byte-order mark that Excel needs to read Cyrillic.

    CSV has no types, so two kinds of text are marked:

    - Text that Excel could run as a formula gets an apostrophe in front.
    - Text that Excel would damage as a number (leading zeros, 12 digits or more, `12E5`) gets a tab in
      front. It is invisible, and stripping white space removes it. `="007"` would be a formula.

    The `id` column never gets the tab: programs join on it, and it comes back in outcomes files. So the
    workbook, which needs no marks, is the file to fill in and save from Excel.
    """
    columns = [
        [_csv_field(value, is_key=name == "id") for value in _cells(values)] for name, values in frame.items()
    ]
    with replacing(path) as draft, draft.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(_csv_field(str(name), is_key=True) for name in frame.columns)
        writer.writerows(zip(*columns, strict=True))


def write_workbook(
    path: Path,
    frame: pd.DataFrame,
    *,
    sheet: str,
    choices: Mapping[str, Sequence[str]] = {},
    date_inputs: Sequence[str] = (),
    notes: Sequence[str] = (),
) -> None:
    """Typed cells under a frozen header with a filter. Rows beyond Excel's limit go on to further sheets.

    `choices` and `date_inputs` name the columns for people to fill in, which are added if the frame lacks
    them. The `notes` and the lists of choices are on a last sheet.
    """
    frame = frame.assign(**{name: None for name in (*choices, *date_inputs) if name not in frame})
    # The lists are cells because a list written into the rule can hold no comma and only 255 characters.
    rules: dict[str, dict[str, object]] = {
        name: {"validate": "list", "source": f"={_NOTES_SHEET}!{xl_range_abs(1, place, len(values), place)}"}
        for place, (name, values) in enumerate(choices.items(), start=1)
    }
    for name in date_inputs:
        rules[name] = {
            "validate": "date",
            "criteria": ">=",
            "value": date(1990, 1, 1),
            "error_message": "Enter a date.",
        }
    with replacing(path) as draft, Workbook(draft, {"in_memory": True, "remove_timezone": True}) as book:
        book.set_properties({"created": datetime(2000, 1, 1)})  # the same table gives the same bytes
        for number, start in enumerate(range(0, max(len(frame), 1), ROWS_PER_SHEET), start=1):
            title = sheet if number == 1 else f"{sheet[:26]} {number}"
            _write_sheet(book, title, frame.iloc[start : start + ROWS_PER_SHEET], rules)
        if notes or choices:
            lists = {f"Choices for {name}": values for name, values in choices.items()}
            columns = {"Notes": notes} | lists
            page = book.add_worksheet(_NOTES_SHEET)
            for place, (name, lines) in enumerate(columns.items()):
                _write_column(book, page, place, name, list(lines), {})


def _cells(values: pd.Series) -> list[object]:
    """Plain Python values, None where one is missing. Times that all fall on midnight are dates."""
    if pd.api.types.is_datetime64_any_dtype(values) and values.dt.normalize().equals(values):
        values = values.dt.date
    return values.astype(object).where(values.notna(), None).tolist()


def _csv_field(value: object, *, is_key: bool) -> object:
    if value is None or isinstance(value, Real | Decimal):
        return value
    text = _FORMULA_AFTER_A_BREAK.sub(r"\1'", str(value))
    if _STARTS_A_FORMULA.match(text) and not _NEGATIVE_INTEGER.fullmatch(text):
        return f"'{text}"
    return f"\t{text}" if not is_key and _CHANGED_AS_A_NUMBER.fullmatch(text) else text


def _write_sheet(
    book: Workbook, title: str, frame: pd.DataFrame, rules: Mapping[str, dict[str, object]]
) -> None:
    page = book.add_worksheet(title)
    for place, (name, values) in enumerate(frame.items()):
        style: dict[str, object] = {}
        if rule := rules.get(str(name)):
            page.data_validation(1, place, max(len(frame), 1), place, rule)
            style = {"bg_color": "#FFF8DC", "border": 1, "border_color": "#D9D9D9"}
            if rule["validate"] == "date":
                style["num_format"] = "yyyy-mm-dd"
        _write_column(book, page, place, str(name), _cells(values), style)
    whole = (0, 0, len(frame), len(frame.columns) - 1)
    page.autofilter(*whole)
    page.ignore_errors({"number_stored_as_text": xl_range_abs(*whole).replace("$", "")})
    page.freeze_panes(1, 1)
    page.set_landscape()
    page.fit_to_pages(1, 0)
    page.repeat_rows(0)


def _write_column(
    book: Workbook, page: Worksheet, place: int, name: str, cells: list[object], style: Mapping[str, object]
) -> None:
    number_format, width = _layout([cell for cell in cells if cell is not None])
    # The filter's button covers the end of the header.
    page.set_column(place, place, min(max(width + 2, len(name) + 4), _WIDEST))
    header = {"bold": True, "font_color": "#FFFFFF", "bg_color": "#1F3A5F", "num_format": "@"}
    _write_cell(page, 0, place, name, book.add_format(header))
    body = book.add_format({"num_format": number_format, "valign": "top", "text_wrap": True, **style})
    for row, cell in enumerate(cells, start=1):
        _write_cell(page, row, place, cell, body)


def _layout(cells: list[object]) -> tuple[str, int]:
    """The number format that suits a column's values, and the characters that they need."""
    if not cells:
        return "@", 12
    if all(isinstance(cell, date) for cell in cells):
        pattern = "yyyy-mm-dd hh:mm:ss" if isinstance(cells[0], datetime) else "yyyy-mm-dd"
        return pattern, len(pattern)
    if all(isinstance(cell, bool) for cell in cells):
        return "General", 6
    numbers = [float(cell) for cell in cells if isinstance(cell, Real | Decimal)]
    if len(numbers) < len(cells):
        return "@", max(len(line) for cell in cells for line in str(cell).split("\n"))
    largest = max(map(abs, filter(math.isfinite, numbers)), default=0)
    if all(isinstance(cell, int) for cell in cells):
        return "0", len(f"-{largest:.0f}")
    return ("0.0000", 7) if largest <= 1 else ("#,##0.00", len(f"-{largest:,.2f}"))


def _write_cell(page: Worksheet, row: int, place: int, cell: object, style: Format) -> None:
    # Never `page.write`, which turns text into formulas and links.
    match cell:
        case None:
            page.write_blank(row, place, None, style)
        case bool():
            page.write_boolean(row, place, cell, style)
        case date():
            page.write_datetime(row, place, cell, style)
        case Real() | Decimal() if math.isfinite(cell):
            page.write_number(row, place, float(cell), style)
        case str() if cell.startswith("<r>") and cell.endswith("</r>"):
            # XlsxWriter takes such a string for its own markup and would write it unescaped.
            page.write_rich_string(row, place, cell[0], cell[1], cell[2:], style)
        case _:
            page.write_string(row, place, str(cell), style)
