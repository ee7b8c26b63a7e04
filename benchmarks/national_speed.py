"""Times a synthetic year of 20 million rows: ingest, features, December's model and December's worklist.

It needs about 35 GB of disk.
"""

import argparse
import shutil
from collections.abc import Iterator

from interfaces import by_command
from measuring import Figure, aml, duration, report, within
from registers import hold_back, synthetic_home


def figures(rows: int) -> Iterator[Figure]:
    # With room for the day that is held back.
    root = synthetic_home("national", rows * 365 // 363, "2025-12")
    with (root / "aml.toml").open("a") as settings:
        settings.write("\n[compute]\nmemory_gb = 5\n")
    (day,) = hold_back(root, 1)
    usage = aml("run", "--home", root)
    stored = sum(path.stat().st_size for path in (root / "store").rglob("*")) / 1e9
    work = f"A year of {rows:,} rows: ingest, features, one model, one month scored; {stored:.0f} GB stored"
    yield within(work, usage, 30 * 60, 8)
    day_rows = len(day.read_bytes().splitlines()) - 1
    listed, usage = by_command(root, day)
    work = f"A day's {day_rows:,} rows on that year, until the worklist: `aml run`"
    yield Figure(work, f"{duration(listed)}; all done after {usage}")
    shutil.rmtree(root)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=20_000_000)
    report(figures(parser.parse_args().rows))
