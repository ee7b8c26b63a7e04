"""A family's input rows as arrays, and its measures as a table."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from aml_pipeline.features.measures.timeline import DAY
from aml_pipeline.store.engine import Connection

UNITS = 10_000
"""An amount's `units` are whole numbers, since amounts have four decimals."""
Measures = Iterator[tuple[str, np.ndarray]]
"""Each feature's name, and its values for the rows of the span. NaN is null."""


@dataclass(frozen=True)
class Reports:
    """The rows of a span and of its look-back, in time order."""

    columns: dict[str, np.ndarray]
    start: int
    """The tick at which the span begins."""

    def __len__(self) -> int:
        return len(self.ticks)

    def __getitem__(self, name: str) -> np.ndarray:
        return self.columns[name]

    @property
    def ticks(self) -> np.ndarray:
        return self["tick"]

    @cached_property
    def amounts(self) -> np.ndarray:
        return self["units"] / UNITS

    def since(self, days: int = 0) -> slice:
        """The rows from so many days before the span. They are the last, so it fits any longer stretch."""
        count = len(self) - int(self.ticks.searchsorted(self.start - days * DAY))
        return slice(-count, None) if count else slice(0)

    def recent(self, days: int) -> Self:
        return replace(
            self, columns={name: values[self.since(days)] for name, values in self.columns.items()}
        )

    def keys(self, *names: str) -> list[np.ndarray]:
        """Columns of hashes as small numbers, the same in each. The hash 0, which is nobody, stays 0."""
        hashes = pa.chunked_array([np.zeros(1, np.uint64), *(self[name] for name in names)])
        return [
            chunk.indices.to_numpy(zero_copy_only=False, writable=True)
            for chunk in pc.dictionary_encode(hashes).chunks[1:]
        ]


def measure(
    connection: Connection,
    query: str,
    start: datetime,
    take: Callable[[Reports], Iterable[Measures]],
    names: list[str],
) -> tuple[pa.Table, list[str]]:
    """The table of the span's `row_key` and measures, and the names of the columns that they come from.

    `take` gives the measures in parts that can be worked out side by side.
    """
    rows = connection.sql(query).to_arrow_table()
    # Stored rows come in time order, which a stable sort confirms in one pass.
    order = rows["tick"].to_numpy().argsort(kind="stable")
    columns = {name: rows[name].to_numpy()[order] for name in rows.column_names if name != "row_key"}
    reports = Reports(columns, (start - datetime(1970, 1, 1)) // timedelta(microseconds=1))
    row_keys = rows["row_key"].take(order[reports.since()])
    del rows, order
    parts = take(reports) if len(row_keys) else [((name, np.empty(0)) for name in names)]
    ((threads,),) = connection.execute("select current_setting('threads')").fetchall()
    with ThreadPoolExecutor(threads) as pool:
        found = {name: values for part in pool.map(_as_columns, parts) for name, values in part.items()}
    return pa.table({"row_key": row_keys} | found), list(columns)


def _as_columns(part: Measures) -> dict[str, pa.Array]:
    return {name: pa.array(values.astype(np.float32), from_pandas=True) for name, values in part}
