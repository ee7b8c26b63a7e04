"""Times `aml demo` and the small commands, and then ten times its rows."""

import argparse
import os
import shutil
from collections.abc import Iterator
from pathlib import Path

from interfaces import every_way
from measuring import WORK, Figure, Usage, aml, duration, python, report, timed, within
from registers import empty_folder, hold_back, synthetic_home

from aml_pipeline.synthetic.register_world import PAPER_ROWS

HELD_BACK_DAYS = 3


def demo() -> tuple[Usage, list[Figure]]:
    root, worked = empty_folder("demo"), WORK / "demo-work.txt"
    os.environ["AML_HOME"] = str(root)
    usage = python(Path(__file__).with_name("bookkeeping.py"), worked, "demo")
    share = 1 - float(worked.read_text()) / usage.seconds
    figures = [
        within(f"`aml demo`: {PAPER_ROWS:,} rows, five monthly models", usage, 240)._replace(
            measured=str(usage)
        ),
        Figure("… Dagster's and MLflow's share of it", f"{share:.0%}", "", "under 25%", share < 0.25),
        within("`aml --help`", aml("--help"), 0.5),
        within("`aml status`", aml("status"), 3),
        within("Loading the definitions", python("-c", "import aml_pipeline.definitions"), 2),
        Figure("`aml run` with nothing to do", duration(aml("run").seconds)),
    ]
    shutil.rmtree(root)
    return usage, figures


def tenfold(small: Usage) -> Iterator[Figure]:
    rows = 10 * PAPER_ROWS
    # With room for the days that are held back. The demo's time includes writing its rows, so this does too.
    root, writing = timed(lambda: synthetic_home("tenfold", rows * 365 // (365 - 2 * HELD_BACK_DAYS)))
    days = hold_back(root, HELD_BACK_DAYS)
    usage = aml("run", "--home", root)
    usage = usage._replace(seconds=usage.seconds + writing)
    ratio = usage.seconds / small.seconds
    measured, met = f"{usage}, **{ratio:.1f}×** the time", ratio <= 10 and usage.gigabytes <= 4
    yield Figure(
        f"The same with ten times the rows, {rows:,}", measured, "`aml demo`", "at most 10×, 4 GB", met
    )
    yield from every_way(root, days, "that year")
    shutil.rmtree(root)


def figures(small: bool) -> Iterator[Figure]:
    usage, found = demo()
    yield from found
    if not small:
        yield from tenfold(usage)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--small", action="store_true", help="Stop after the demo.")
    report(figures(parser.parse_args().small))
