"""Where issued scores lie. A batch is written once and never changed."""

from itertools import groupby
from pathlib import Path

from aml_pipeline.home import Home
from aml_pipeline.store.engine import Connection, bind
from aml_pipeline.store.partitions import digest, write_parquet
from aml_pipeline.store.sql import render


def batch_path(home: Home, month: str, batch: int) -> Path:
    return home.store / "issued_scores" / month / f"{batch:05d}.parquet"


def batches(home: Home, month: str = "*") -> list[Path]:
    return sorted((home.store / "issued_scores").glob(f"{month}/*.parquet"))


def trail_for(connection: Connection, home: Home, month: str) -> list[Path]:
    """The month's batches, and one file for each other month: years of daily batches open slowly."""
    files = []
    for other, group in groupby(batches(home), key=lambda path: path.parent.name):
        paths = list(group)
        files += paths if other == month or len(paths) == 1 else [_summary(connection, home, other, paths)]
    return files


def _summary(connection: Connection, home: Home, month: str, paths: list[Path]) -> Path:
    query = render("register/issued_summary")
    stamps = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in paths]
    summary = home.scratch / "issued" / f"{month}-{digest(query, stamps)}.parquet"
    if not summary.exists():
        for outdated in summary.parent.glob(f"{month}-*"):
            outdated.unlink()
        bind(connection, "month_batches", paths)
        write_parquet(connection, summary, query)
    return summary
