"""Runs an `aml` command, and writes the seconds of its own work to a file. All the rest is bookkeeping.

Usage: python bookkeeping.py FILE ARGUMENTS...
"""

import atexit
import pkgutil
import sys
import time
from collections.abc import Callable
from pathlib import Path

from aml_pipeline import cli
from aml_pipeline.environment import confine
from aml_pipeline.home import Home

WORK = ["aml_pipeline.assets.factory:materialise", "aml_pipeline.commands.run:take_in"]
MLFLOW = ["__init__", "record", "update", "register", "set_alias", "tag_version"]
seconds = [0.0]


def count(name: str, sign: int) -> None:
    owner, _, attribute = name.rpartition("." if "." in name.partition(":")[2] else ":")
    function: Callable[..., object] = pkgutil.resolve_name(name)

    def counted(*arguments: object, **options: object) -> object:
        started = time.perf_counter()
        try:
            return function(*arguments, **options)
        finally:
            seconds[0] += sign * (time.perf_counter() - started)

    setattr(pkgutil.resolve_name(owner), attribute, counted)


def begin_counting(home: Home) -> None:
    """Not before the home is entered, since the libraries read its settings as they are imported."""
    confine(home)
    for name in WORK:
        count(name, +1)
    for method in MLFLOW:
        count(f"aml_pipeline.tracking.tracker:Tracker.{method}", -1)


if __name__ == "__main__":
    file = Path(sys.argv.pop(1))
    atexit.register(lambda: file.write_text(str(seconds[0])))
    count("aml_pipeline.commands.demo:write_register", +1)
    sys.modules["aml_pipeline.environment"].confine = begin_counting
    cli.main()
