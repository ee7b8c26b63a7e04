"""CSV and its kin. Every cell stays text, and every row keeps the line it begins on."""

import csv
import io
import shutil
from collections import Counter, deque
from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import charset_normalizer
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from aml_pipeline.config.extracts import FileSettings
from aml_pipeline.extracts.fields import Field, FileRefusal
from aml_pipeline.extracts.formats.source import MEGABYTE, Picks
from aml_pipeline.extracts.headers import HEAD_ROWS, find_header

DELIMITERS = ",;\t|"
BLOCK_MB = 8
"""Text is parsed in blocks of this size, so it is also the longest row."""
MAX_RAGGED_ROWS = 100_000
_REMEDY = "Look for an unclosed quotation mark, or export it again."
_TOO_LONG = (f"a row is longer than {BLOCK_MB} MB", _REMEDY)


class _Layout(NamedTuple):
    """How a file begins under one delimiter. The likeliest layout is the greatest."""

    fields_named: int
    columns_named: int
    delimiter: str
    header: list[str]
    header_ends_on: int
    width: int


class _Ragged(NamedTuple):
    rows_before: int
    """The rows of the right width above it."""
    text: str


class Delimited:
    def __init__(self, path: Path, fields: Sequence[Field], settings: FileSettings, folder: Path) -> None:
        self._path, self._body = path, folder / "body"
        _check_line_ends(path)
        encodings = ["utf_8", "utf_16", settings.code_page]
        # Codes and numbers are no language, so no sample is scored as prose: valid UTF-8 is UTF-8.
        match = charset_normalizer.from_path(
            path, cp_isolation=encodings, steps=1, chunk_size=0, preemptive_behaviour=False
        ).best()
        head = str(match or "")[:MEGABYTE].removeprefix("\ufeff")
        if match is None or head[:100].count("\0") > 10:
            raise FileRefusal(
                f"it is not text in UTF-8, UTF-16 with a byte-order mark, or {settings.code_page}",
                "Save it as UTF-8, or set code_page in [files].",
            )
        self._encoding = match.encoding
        self._layout = max(_layout(head, delimiter, fields) for delimiter in DELIMITERS)
        self.header = self._layout.header

    def batches(self, picks: Picks) -> Iterator[pa.Table]:
        ragged: list[_Ragged] = []
        first_line = self._layout.header_ends_on + 1
        spans = [np.zeros(1, np.int64)]
        rows, lines = 0, first_line
        one_line = {at for at, field in picks.values() if field.kind != "text"}
        for batch in self._parse(ragged):
            text = pc.binary_join_element_wise(*batch.columns, self._layout.delimiter)
            span = pc.count_substring(text, "\n").to_numpy() + 1
            ragged_above = np.searchsorted(
                [r.rows_before for r in ragged], rows + np.arange(len(batch)), "right"
            )
            line = lines + np.cumsum(span) - span + _lines_taken(ragged)[ragged_above]
            self._check_quotes(batch.filter(span > 1), line[span > 1], one_line)
            cells = pa.table({"line": line, **{name: batch.column(at) for name, (at, _) in picks.items()}})
            is_row = self._is_row(text)
            spills = self._spills(batch)
            yield cells.filter(is_row & ~spills)
            yield pa.table({"line": line, "ragged": text}).filter(is_row & spills)
            spans.append(span)
            rows, lines = rows + len(batch), lines + int(span.sum())
        if ragged:
            above = np.cumsum(np.concatenate(spans))[[row.rows_before for row in ragged]]
            line = first_line + above + _lines_taken(ragged)[:-1]
            text = pa.array([row.text for row in ragged])
            self._check_quotes(pa.record_batch({"text": text}), line)
            yield pa.table({"line": line, "ragged": text}).filter(self._is_row(text))

    def _parse(self, ragged: list[_Ragged]) -> Iterator[pa.RecordBatch]:
        """Yields the rows of the right width, and collects the others."""

        def set_aside(row: pyarrow.csv.InvalidRow) -> str:
            ragged.append(_Ragged(row.number - 1 - len(ragged), row.text))
            return "skip" if len(ragged) <= MAX_RAGGED_ROWS else "error"

        with self._path.open(encoding=self._encoding) as text, self._body.open("w", encoding="utf-8") as body:
            shutil.copyfileobj(_past(text, self._layout.header_ends_on), body, MEGABYTE)
        if not self._body.stat().st_size:
            return
        names = [str(position) for position in range(self._layout.width)]
        try:
            yield from pyarrow.csv.open_csv(
                self._body,
                pyarrow.csv.ReadOptions(
                    column_names=names, use_threads=False, block_size=BLOCK_MB * MEGABYTE
                ),
                pyarrow.csv.ParseOptions(
                    delimiter=self._layout.delimiter,
                    newlines_in_values=True,
                    ignore_empty_lines=False,
                    invalid_row_handler=set_aside,
                ),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
            )
        except pa.ArrowInvalid:
            if len(ragged) <= MAX_RAGGED_ROWS:
                raise FileRefusal(*_TOO_LONG) from None
            cause = f"more than {MAX_RAGGED_ROWS:,} rows do not have the header's number of cells"
            raise FileRefusal(cause, _REMEDY) from None

    def _is_row(self, text: pa.Array) -> np.ndarray:
        """Blank rows are no rows, and nor is the header where joined exports repeat it."""
        delimiter = self._layout.delimiter
        bare = pc.utf8_trim(text, f'{delimiter} \t\xa0"\x1a\ufeff')
        header = delimiter.join(self.header).strip(f"{delimiter} ")
        return ~pc.is_in(bare, pa.array(["", header])).to_numpy(zero_copy_only=False)

    def _spills(self, batch: pa.RecordBatch) -> np.ndarray:
        """Rows with something to the right of the header's last cell: their cells may have shifted."""
        spills = np.zeros(len(batch), bool)
        for column in batch.columns[len(self.header) :]:
            spills |= pc.binary_length(pc.utf8_trim_whitespace(column)).to_numpy() > 0
        return spills

    def _check_quotes(self, rows: pa.RecordBatch, lines: np.ndarray, one_line: Container[int] = ()) -> None:
        """A quotation mark that is never closed swallows the rows below it, which would go uncounted.

        A second stray one may close it, so only free text, outside `one_line`, may look like rows.
        """
        delimiter = f"\\x{ord(self._layout.delimiter):02x}"
        like_a_row = f"\\n([^\\n{delimiter}]*{delimiter}){{{min(len(self.header) // 2, 100)}}}"
        for position, column in enumerate(rows.columns):
            at = pc.index(pc.match_substring_regex(column, like_a_row), True).as_py()
            if at >= 0 and (position in one_line or not self._is_well_quoted):
                raise FileRefusal(
                    f"a quotation mark on line {lines[at]:,} is not closed and swallows the rows below it",
                    "Close or remove it.",
                )

    @cached_property
    def _is_well_quoted(self) -> bool:
        with self._body.open(encoding="utf-8") as body:
            try:
                deque(csv.reader(body, delimiter=self._layout.delimiter, strict=True), maxlen=0)
            except csv.Error:
                return False
        return True


def _check_line_ends(path: Path) -> None:
    """Refuses an endless row before the file is loaded whole."""
    with path.open("rb") as file:
        while len(block := file.read(BLOCK_MB * MEGABYTE)) == BLOCK_MB * MEGABYTE:
            if b"\n" not in block and b"\r" not in block:
                raise FileRefusal(*_TOO_LONG)


def _layout(head: str, delimiter: str, fields: Sequence[Field]) -> _Layout:
    reader = csv.reader(io.StringIO(head, newline=None), delimiter=delimiter)
    rows, ends = [], []
    with suppress(csv.Error):  # An over-long cell ends the sample; the limits deal with it later.
        for row in islice(reader, HEAD_ROWS):
            rows.append(row)
            ends.append(reader.line_num)
    if not rows:
        return _Layout(0, 0, delimiter, [], 0, 0)
    named, index = find_header(rows, fields)
    header = rows[index]
    filled = [position for position, cell in enumerate(header) if cell.strip()]
    # Some exports end the header with a delimiter and not the rows, and some do the reverse.
    widths = Counter(len(row) for row in rows[index + 1 :] if any(row))
    usual = max(widths, key=widths.__getitem__, default=len(header))
    width = usual if filled and usual > filled[-1] and widths[usual] > 0.9 * widths.total() else len(header)
    return _Layout(named, len(filled), delimiter, header, ends[index], width)


def _past(text: io.TextIOWrapper, lines: int) -> io.TextIOWrapper:
    for _ in range(lines):
        text.readline()
    return text


def _lines_taken(ragged: Sequence[_Ragged]) -> np.ndarray:
    """Entry n is the number of lines that the first n ragged rows take up."""
    return np.cumsum([0, *(row.text.count("\n") + 1 for row in ragged)])
