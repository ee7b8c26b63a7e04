"""What the speed benchmarks share: timing a call or a process, and reporting figures against targets."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple, TypeVar

ROOT = Path(__file__).absolute().parent.parent
WORK = ROOT / "build" / "bench"
FIGURES = WORK / "figures"
Value = TypeVar("Value")


class Figure(NamedTuple):
    work: str
    measured: str
    against: str = ""
    target: str = ""
    met: bool = True


class Usage(NamedTuple):
    seconds: float
    gigabytes: float
    """The peak resident memory."""

    def __str__(self) -> str:
        return f"{duration(self.seconds)}, {self.gigabytes:.1f} GB"


def timed(call: Callable[[], Value]) -> tuple[Value, float]:
    started = time.perf_counter()
    value = call()
    return value, time.perf_counter() - started


def python(*arguments: object) -> Usage:
    """Runs a Python process of its own. Its output goes to stderr, beside the progress."""
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=sys.stderr)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"python {' '.join(map(str, arguments))} failed.")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Usage(time.perf_counter() - started, peak_bytes / 1e9)


def aml(*arguments: object) -> Usage:
    return python("-m", "aml_pipeline", *arguments)


def duration(seconds: float) -> str:
    if seconds >= 120:
        return "{} min {} s".format(*divmod(round(seconds), 60))
    return f"{seconds:.{2 if seconds < 1 else 1}f} s"


def speed_up(work: str, seconds: float, peer: str, peer_seconds: float, target: float) -> Figure:
    ratio = peer_seconds / seconds
    measured, against = f"{duration(seconds)}, **{ratio:.1f}×**", f"{peer}: {duration(peer_seconds)}"
    return Figure(work, measured, against, f"{target:g}×", ratio >= target)


def with_months(figure: Figure, seconds: float, peer_seconds: float) -> Figure:
    return figure._replace(measured=f"{figure.measured}; month by month {peer_seconds / seconds:.1f}×")


def within(work: str, usage: Usage, seconds: float, gigabytes: float | None = None) -> Figure:
    limit = f"{seconds / 60:g} min" if seconds > 60 else f"{seconds:g} s"
    if gigabytes is None:
        return Figure(work, duration(usage.seconds), "", limit, usage.seconds <= seconds)
    met = usage.seconds <= seconds and usage.gigabytes <= gigabytes
    return Figure(work, str(usage), "", f"{limit}, {gigabytes:g} GB", met)


def table(figures: Iterable[Figure]) -> str:
    rows = [(f.work, f.measured, f.against, f.target + ("" if f.met else ": **missed**")) for f in figures]
    lines = [("Work", "Measured", "Against", "Target"), ("---",) * 4, *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def report(figures: Iterable[Figure]) -> None:
    """Prints the figures as they come, and keeps them for the table that ends `make bench`."""
    FIGURES.mkdir(parents=True, exist_ok=True)
    done = []
    for figure in figures:
        done.append(figure)
        (FIGURES / f"{Path(sys.argv[0]).stem}.json").write_text(json.dumps(done))
        print(table([figure]).splitlines()[-1], flush=True)


if __name__ == "__main__":
    kept = [json.loads((FIGURES / f"{name}.json").read_text()) for name in sys.argv[1:]]
    print(table(Figure(*figure) for figures in kept for figure in figures))
