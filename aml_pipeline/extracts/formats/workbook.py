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
_SHARED_CELL = re.compile(rb't="s"[^>]*>\s*<(?:\w+:)?v>([0-9]{1,9})<')
_SHARED_TEXT = re.compile(rb"<(?:\w+:)?si(?: ?/>|>.*?(?:</(?:\w+:)?si>|\Z))", re.DOTALL)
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
        rows = ((line, row) for line, row in numbered if not _is_blank(row))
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
    """Sheets are loaded whole, as rectangles with each text spelt out: a small file may fill memory."""
    with zipfile.ZipFile(path) as archive:
        members = archive.infolist()
        expanded, spanned = sum(member.file_size for member in members), 0
        check_expansion(path, expanded, settings)
        sizes = [
            len(text)
            for member in members
            if member.filename.lower().endswith("sharedstrings.xml")
            for block in _blocks(archive, member, b"si>")
            for text in _SHARED_TEXT.findall(block)
        ]
        for member in members:
            width = height = 0
            for block in _blocks(archive, member, b"c>"):
                if cells := _FILLED_CELL.findall(block):
                    columns, rows = zip(*cells, strict=True)
                    width = max(width, *map(_column_number, set(columns)))
                    height = max(height, *map(int, set(rows)))
                expanded += sum(sizes[at] for at in map(int, _SHARED_CELL.findall(block)) if at < len(sizes))
                check_expansion(path, expanded, settings)
            spanned += width * height
            if spanned > settings.max_cells:
                raise FileRefusal(
                    f"it has too many cells, and a sheet spans {height:,} rows by {width:,} columns",
                    "Clear any stray cell far from the table, save it as CSV, or raise max_cells in [files].",
                )


def _blocks(archive: zipfile.ZipFile, member: zipfile.ZipInfo, tag: bytes) -> Iterator[bytes]:
    """A part of the workbook in blocks that end with a closing tag, so that no element is cut in two."""
    rest = b""
    with archive.open(member) as part:
        while block := part.read(4 * MEGABYTE):
            end = block.rfind(b"</" + tag)
            end = len(block) if end < 0 else end + len(tag) + 2
            yield rest + block[:end]
            rest = block[end:]
    yield rest


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))
