"""Parquet files. Their cells keep their types, and a row's line is its number."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from aml_pipeline.config.extracts import FileSettings
from aml_pipeline.extracts.fields import FileRefusal
from aml_pipeline.extracts.formats.source import Picks, check_expansion

_DAMAGED = ("it is not a whole Parquet file", "Deliver it again.")


class Parquet:
    def __init__(self, path: Path, settings: FileSettings) -> None:
        try:
            metadata = pq.read_metadata(path)
            self._file = pq.ParquetFile(path, metadata=metadata, read_dictionary=_by_dictionary(metadata))
        except (pa.ArrowException, OSError, UnicodeDecodeError):
            raise FileRefusal(*_DAMAGED) from None
        self._path, self._settings = path, settings
        self.header: list[str] = self._file.schema_arrow.names
        stored = sum(metadata.row_group(group).total_byte_size for group in range(metadata.num_row_groups))
        check_expansion(path, max(stored, metadata.num_rows), settings)

    def batches(self, picks: Picks) -> Iterator[pa.Table]:
        names = {self.header[position] for position, _ in picks.values()}
        rows = expanded = 0
        try:
            for batch in self._file.iter_batches(2**17, columns=list(names), use_threads=False):
                expanded += sum(map(_expanded_size, batch.columns))
                check_expansion(self._path, expanded, self._settings)
                cells = {name: self._column(batch, position) for name, (position, _) in picks.items()}
                yield pa.table({"line": np.arange(rows, rows + len(batch)) + 1, **cells})
                rows += len(batch)
        except (pa.ArrowException, OSError):
            raise FileRefusal(*_DAMAGED) from None

    def _column(self, batch: pa.RecordBatch, position: int) -> pa.Array:
        name = self.header[position]
        column = batch.column(batch.schema.get_all_field_indices(name)[self.header[:position].count(name)])
        if pa.types.is_dictionary(column.type):
            column = column.dictionary_decode()
        if column.type in (pa.binary(), pa.large_binary(), pa.large_string(), pa.string_view(), pa.null()):
            return column.cast(pa.string())
        return column.cast(pa.float32()) if column.type == pa.float16() else column


def _by_dictionary(metadata: pq.FileMetaData) -> list[int]:
    """The columns that store each value once. They are measured in that form, before they are spelt out."""
    groups = [metadata.row_group(group) for group in range(metadata.num_row_groups)]
    found = []
    for column in range(metadata.num_columns):
        encodings = " ".join(name for group in groups for name in group.column(column).encodings)
        # Arrow cannot read the delta encodings into a dictionary.
        if "DICTIONARY" in encodings and "DELTA" not in encodings:
            found.append(column)
    return found


def _expanded_size(column: pa.Array) -> int:
    if pa.types.is_dictionary(column.type):
        return pc.sum(pc.binary_length(column.dictionary).take(column.indices)).as_py() or 0
    return 0 if pa.types.is_primitive(column.type) else int(column.nbytes)
