"""Parquet files that carry their own record, so that data and fingerprint are swapped in together."""

import hashlib
import json
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from aml_pipeline.home import Home
from aml_pipeline.store.engine import Connection
from aml_pipeline.store.files import replacing
from aml_pipeline.store.sql import literal

PARQUET = "format parquet, dictionary_size_limit 4096"
"""Trying a dictionary on a column of amounts or ids takes a third of a write, and saves nothing."""


@dataclass(frozen=True)
class Record:
    fingerprint: str
    """Of the inputs, settings and code that made the partition."""
    facts: dict[str, Any] = field(default_factory=dict)
    """What the step found. Shown in Dagster, so never a party or free text."""
    rows: int = 0
    content: str = ""
    """A digest of the rows and facts. Later steps are stale when this changes, and only then."""


def digest(*parts: object) -> str:
    """A short, stable hash of JSON-like values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:20]


def partition_path(home: Home, table: str, month: str | None = None) -> Path:
    return home.store / table / f"{month or 'all'}.parquet"


def stored_partitions(home: Home, table: str) -> dict[str, Path]:
    return {path.stem: path for path in sorted((home.store / table).glob("*.parquet"))}


def write_partition(
    connection: Connection,
    path: Path,
    query: str,
    fingerprint: str,
    facts: dict[str, Any] | None = None,
    content: str = "",
) -> Record:
    record = json.dumps({"fingerprint": fingerprint, "facts": facts or {}, "content": content}, default=str)
    with replacing(path) as draft:
        options = f"{PARQUET}, kv_metadata {{aml: {literal(record)}}}"
        connection.execute(f"copy ({query}\n) to {literal(draft)} ({options})")
        return _record_of(draft)


def read_record(path: Path) -> Record | None:
    try:
        status = path.stat()
        return _known_record(path, status.st_ino, status.st_size, status.st_ctime_ns)
    except FileNotFoundError:
        return None


@lru_cache(maxsize=8192)
def _known_record(path: Path, *stamp: int) -> Record:
    """A run plans many times, each time over all months. A partition is replaced, never changed."""
    return _record_of(path)


def _record_of(path: Path) -> Record:
    with path.open("rb") as file:
        metadata = pq.read_metadata(file)
    return Record(**json.loads(metadata.metadata[b"aml"]), rows=metadata.num_rows)


def write_parquet(connection: Connection, path: Path, query: str) -> None:
    with replacing(path) as draft:
        connection.execute(f"copy ({query}\n) to {literal(draft)} ({PARQUET})")
