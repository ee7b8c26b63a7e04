"""Homes for the benchmarks, made as a user makes them."""

import shutil
from pathlib import Path

import pandas as pd
from measuring import WORK, aml

from aml_pipeline.home import Home
from aml_pipeline.months import Span, month_of, months_between, span_of
from aml_pipeline.store.engine import Connection, bind, connect
from aml_pipeline.synthetic.register import write_register

SETTINGS = """
[register]
preset = "fm1"
first_month = "2025-01"
last_month = "2025-12"
first_scored_month = "{first_scored_month}"
label_delay_days = 7
"""


def empty_folder(name: str) -> Path:
    shutil.rmtree(WORK / name, ignore_errors=True)
    (WORK / name / "inbox").mkdir(parents=True)
    return WORK / name


def synthetic_home(name: str, rows: int, first_scored_month: str = "2025-08") -> Path:
    root = empty_folder(name)
    write_register(root / "inbox", rows)
    (root / "aml.toml").write_text(SETTINGS.format(first_scored_month=first_scored_month))
    return root


def hold_back(root: Path, days: int) -> list[Path]:
    """Moves the year's last days, when the month is longest and a rerun costs most, out of the inbox."""
    december = root / "inbox" / "synthetic-fm1-2025-12.csv"
    files = {day: root / f"december-{day}.csv" for day in range(32 - days, 32)}
    whole = december.replace(root / "december.csv")
    for number, rows in enumerate(pd.read_csv(whole, dtype=str, keep_default_na=False, chunksize=200_000)):
        day = rows["MESS_DATE"].str[:2].astype(int)
        parts = {december: rows[day < min(files)]} | {path: rows[day == held] for held, path in files.items()}
        for path, part in parts.items():
            part.to_csv(path, index=False, mode="a", header=number == 0)
    whole.unlink()
    return list(files.values())


def months_of(span: Span) -> list[Span]:
    """As the assets take it: each month reads its own look-back again."""
    return [span_of(month) for month in months_between(month_of(span.start), month_of(span.end))[:-1]]


def taken_in(root: Path) -> tuple[Home, Connection, Span]:
    """The home with a connection that has its `transactions`, and the span of them all."""
    aml("run", "--only", "ingest", "--home", root)
    home = Home.open(root)
    connection, register = connect(home), home.register
    bind(connection, "transactions", sorted((home.store / "transactions").glob("*.parquet")))
    return home, connection, Span(span_of(register.first_month).start, span_of(register.last_month).end)
