"""In-memory DuckDB connections over the store's files."""

import glob
import uuid
from collections.abc import Iterable
from pathlib import Path

import duckdb

from aml_pipeline.home import Home
from aml_pipeline.store.sql import ident, literal

Connection = duckdb.DuckDBPyConnection


def engine_config(home: Home) -> dict[str, str | bool | int | float | list[str]]:
    compute = home.settings.compute
    return {
        "autoinstall_known_extensions": False,
        # When it underestimates an ASOF join's rows, DuckDB would pair every row with every other.
        "asof_loop_join_threshold": 0,
        # A step reads the same wide files several times.
        "parquet_metadata_cache": True,
        "threads": compute.threads,
        "memory_limit": f"{compute.memory_gb}GB",
        # Spill files have fixed names, so two connections must not share a folder.
        "temp_directory": str(home.scratch / f"spill-{uuid.uuid4().hex}"),
    }


def connect(home: Home) -> Connection:
    connection = duckdb.connect(config=engine_config(home))
    connection.execute("set enable_progress_bar = false")
    return connection


def scan(paths: Iterable[Path]) -> str:
    """A table expression over exactly these Parquet files, whatever characters their paths hold."""
    files = literal([glob.escape(str(path)) for path in paths])
    return f"read_parquet({files}, union_by_name = true, hive_partitioning = false)"


def define(connection: Connection, name: str, query: str) -> None:
    """Names a query, for the SQL files that read `name`."""
    connection.execute(f"create or replace temporary view {ident(name)} as {query}")


def bind(connection: Connection, name: str, paths: Iterable[Path]) -> None:
    define(connection, name, f"select * from {scan(paths)}")
