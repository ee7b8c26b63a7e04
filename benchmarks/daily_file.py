"""Times `aml run` on one day's file, in a synthetic home that already holds the rest of the year.

Preparing the home takes some minutes, and is kept in --work.
"""

import argparse
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd

from aml_pipeline.synthetic.register import write_register

DAY_ROWS = 7_000
SETTINGS = """
[register]
preset = "fm1"
first_month = "2025-01"
last_month = "2025-12"
first_scored_month = "2025-12"
label_delay_days = 7
"""


def aml_run(home: Path) -> None:
    subprocess.run([sys.executable, "-m", "aml_pipeline", "run", "--home", home], check=True)


def prepare(home: Path, day: Path, rows: int) -> None:
    """Holds back the year's last rows, when the month is longest and a rerun costs most."""
    december = write_register(home / "inbox", rows)[-1]
    table = pd.read_csv(december, dtype=str, keep_default_na=False)
    reported = pd.to_datetime(table["MESS_DATE"], dayfirst=True, format="mixed")
    is_held_back = reported >= reported.nlargest(DAY_ROWS).min()
    table[~is_held_back].to_csv(december, index=False)
    (home / "aml.toml").write_text(SETTINGS)
    table[is_held_back].to_csv(day, index=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=2_000_000)
    parser.add_argument("--work", type=Path, default=Path(__file__).parent.parent / "build" / "daily-file")
    arguments = parser.parse_args()
    year, timed, day = (arguments.work / name for name in ("year", "timed", "day.csv"))
    if not day.exists():
        prepare(year, day, arguments.rows)
    aml_run(year)
    shutil.rmtree(timed, ignore_errors=True)
    shutil.copytree(year, timed, ignore=shutil.ignore_patterns("synthetic-*.csv"))
    aml_run(timed)  # settles the copy into its new place
    shutil.copy(day, timed / "inbox")
    time.sleep(1)
    started = time.time()
    aml_run(timed)
    queued = max(path.stat().st_mtime for path in (timed / "outputs" / "queues").iterdir())
    print(f"Worklist after {queued - started:.1f} s; all done after {time.time() - started:.1f} s.")


if __name__ == "__main__":
    main()
