"""Times a synthetic year of 20 million rows: ingest, features, December's model and December's worklist.

It needs about 35 GB of disk.
"""

import argparse
import shutil
from pathlib import Path

from measuring import Figure, aml, report, within
from registers import synthetic_home


def prepare(rows: int) -> Path:
    root = synthetic_home("national", rows, "2025-12")
    with (root / "aml.toml").open("a") as settings:
        settings.write("\n[compute]\nmemory_gb = 5\n")
    return root


def measure(root: Path, rows: int) -> Figure:
    usage = aml("run", "--home", root)
    stored = sum(path.stat().st_size for path in (root / "store").rglob("*")) / 1e9
    shutil.rmtree(root)
    work = f"A year of {rows:,} rows: ingest, features, one model, one month scored; {stored:.0f} GB stored"
    return within(work, usage, 30 * 60, 8)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=20_000_000)
    rows = parser.parse_args().rows
    report([measure(prepare(rows), rows)])
