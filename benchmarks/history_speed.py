"""Times a new day's file in a home of 24 months, 12 of them scored, against one with only the last 7."""

import argparse
import io
import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from interfaces import by_command, every_way
from measuring import Figure, aml, duration, report
from registers import empty_folder, hold_back, synthetic_home

from aml_pipeline.home import Home
from aml_pipeline.register.issued import batch_path, batches
from aml_pipeline.synthetic.register_world import PAPER_ROWS

TIMED_DAYS = 3
# Both homes get these: a day's file fits nothing, and 12 full models would take long to prepare.
SMALL_MODELS = "\n[models]\nrounds = 50\nepochs = 1\nblend_trials = 10\n"


def home_of(name: str, year: Path, first_month: str, first_scored_month: str) -> Path:
    """The year's rows from the first month on, a file for each day. 2024 repeats 2025 under other ids."""
    root = empty_folder(name)
    texts = [file.read_text() for file in (year / "inbox").iterdir() if file.stem[-7:] >= first_month]
    for file in (year / "whole").iterdir() if first_month < "2025" else ():
        text = file.read_text().replace(".2024 ", ".2023 ").replace(".2025 ", ".2024 ")
        texts.append(re.sub(r"\n(?=\d)", "\n9", text))
    for text in texts:
        rows = pd.read_csv(io.StringIO(text), dtype=str, keep_default_na=False)
        for day, part in rows.groupby(rows["MESS_DATE"].str[:10]):
            part.to_csv(root / "inbox" / f"{day}.csv", index=False)
    settings = (year / "aml.toml").read_text().replace('"2025-01"', f'"{first_month}"')
    (root / "aml.toml").write_text(settings.replace('"2025-08"', f'"{first_scored_month}"') + SMALL_MODELS)
    aml("run", "--home", root)
    split_batches(Home.open(root))
    return root


def split_batches(home: Home) -> None:
    """A first run issues each month as one batch. A live home has one for each day."""
    for path in batches(home):
        issued = pq.read_table(path)
        for batch, day in enumerate(sorted(issued["day"].unique().to_pylist()), 1):
            rows = issued.filter(pc.field("day") == day)
            numbers = pa.array([batch] * len(rows), rows["batch"].type)
            rows = rows.set_column(rows.column_names.index("batch"), "batch", numbers)
            pq.write_table(rows, batch_path(home, path.parent.name, batch))


def prepare(rows: int) -> tuple[list[Path], list[Path]]:
    """The long and the short home, and the files of the days that both lack."""
    year = synthetic_home("history", rows)
    shutil.copytree(year / "inbox", year / "whole")
    days = hold_back(year, TIMED_DAYS + 4)
    homes = [
        home_of("history-24", year, "2024-01", "2025-01"),
        home_of("history-7", year, "2025-06", "2025-12"),
    ]
    for home in homes:
        by_command(home, days[0])  # catches up with the split batches
    return homes, days[1:]


def measure(homes: list[Path], days: list[Path], rows: int) -> Iterator[Figure]:
    # Turn about, so that a slow minute of the machine falls on both.
    seconds = [[by_command(home, day)[1].seconds for home in homes] for day in days[:TIMED_DAYS]]
    long, short = map(median, zip(*seconds, strict=True))
    work = f"A new day's file with 24 months of history, at {rows:,} rows a year"
    measured = f"{duration(long)}, **{long / short:.2f}×** the time"
    yield Figure(work, measured, f"with 7 months: {duration(short)}", "at most 1.2×", long <= 1.2 * short)
    yield from every_way(homes[0], days[TIMED_DAYS:], "those 24 months")
    for root in (days[0].parent, *homes):
        shutil.rmtree(root)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=PAPER_ROWS, help="In a year.")
    rows = parser.parse_args().rows
    report(measure(*prepare(rows), rows))
