"""Excel workbooks. A row's line is its number on the sheet."""

import re
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import pyarrow as pa
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, CellError, SheetTypeEnum

from aml_pipeline.config.extracts import FileSettings
from aml_pipeline.extracts.fields import Field, FileRefusal, quoted
from aml_pipeline.extracts.formats.source import MEGABYTE, Picks, check_expansion
from aml_pipeline.extracts.headers import HEAD_ROWS, find_header

_FILLED_CELL = re.compile(rb'c r="([A-Z]{1,3})([0-9]{1,9})"[^>]*(?<!/)>')
EXACT_DIGITS = 15
"""A spreadsheet keeps no more digits of a number than this."""


class Workbook:
    def __init__(self, path: Path, fields: Sequence[Field], settings: FileSettings) -> None:
        try:
            _check_limits(path, settings)
            with path.open("rb") as file:
                book = CalamineWorkbook.from_filelike(file)
            names = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
            loaded = (book.get_sheet_by_name(name, load_merged_cells=False) for name in names)
            sheets = [sheet for sheet in loaded if sheet.height]
        except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, CalamineError):
            raise FileRefusal(
                "it is not a whole xlsx workbook", "Save it again as xlsx, without a password."
            ) from None
        if not sheets:
            raise FileRefusal("it is empty", "Deliver it again, or take it away.")
        heads = {sheet.name: _head(sheet) for sheet in sheets}
        found = {name: find_header(head, fields) for name, head in heads.items()}
        most = max(named for named, _ in found.values())
        best = [sheet for sheet in sheets if found[sheet.name][0] == most]
        best = [sheet for sheet in best if sheet.name == settings.sheet] or best
        if len(best) > 1 and most and most >= sum(field.required for field in fields):
            raise FileRefusal(
                "several of its sheets have the columns",
                f"They are {', '.join(quoted(sheet.name) for sheet in best)}. Save each as a file of its "
                "own, or name the one to read with sheet in [files].",
            )
        self._sheet = max(best, key=lambda sheet: sheet.width * sheet.height)
        self._header_row = found[self._sheet.name][1]
        self.header = heads[self._sheet.name][self._header_row]

    def batches(self, picks: Picks) -> Iterator[pa.Table]:
        numbered = islice(enumerate(_rows(self._sheet), start=1), self._header_row + 1, None)
        rows = ((line, row) for line, row in numbered if row != self.header and not _is_blank(row))
        while batch := list(islice(rows, 50_000)):
            cells = {
                name: [_text(row[position], field.kind in ("amount", "number")) for _, row in batch]
                for name, (position, field) in picks.items()
            }
            yield pa.table({"line": [line for line, _ in batch], **cells})


def _rows(sheet: CalamineSheet) -> Iterator[Sequence[object]]:
    return sheet.iter_rows(preserve_errors=True)


def _head(sheet: CalamineSheet) -> list[list[str]]:
    return [[_text(cell) for cell in row] for row in islice(_rows(sheet), HEAD_ROWS)]


def _is_blank(row: Sequence[object]) -> bool:
    return all(isinstance(cell, str) and not cell.strip() for cell in row)


def _text(cell: object, as_number: bool = False) -> str:
    if isinstance(cell, CellError):
        return cell.value
    if isinstance(cell, bool) or not isinstance(cell, int | float):
        return str(cell)
    if abs(cell) >= 10**EXACT_DIGITS:
        return f"{cell:.14E}"
    text = f"{cell:.{EXACT_DIGITS}g}"
    # With an exponent, a true number such as 1.234 cannot be taken for a thousand.
    return f"{text}e0" if as_number and "." in text and "e" not in text else text


def _check_limits(path: Path, settings: FileSettings) -> None:
    """A sheet is loaded whole, as a rectangle, so one far-off cell could take all memory."""
    with zipfile.ZipFile(path) as archive:
        check_expansion(path, sum(member.file_size for member in archive.infolist()), settings)
        for member in archive.infolist():
            width = height = 0
            with archive.open(member) as part:
                rest = b""
                while block := part.read(4 * MEGABYTE):
                    if cells := _FILLED_CELL.findall(rest + block):
                        columns, rows = zip(*cells, strict=True)
                        width = max(width, *map(_column_number, set(columns)))
                        height = max(height, *map(int, set(rows)))
                    rest = block[-200:]
            if width * height > settings.max_cells:
                raise FileRefusal(
                    f"a sheet spans {height:,} rows by {width:,} columns",
                    "Clear any stray cell far from the table, save it as CSV, or raise max_cells in [files].",
                )


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))
