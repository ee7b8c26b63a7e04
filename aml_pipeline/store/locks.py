"""Locks between processes. The kernel drops them with their holder, so a kill leaves none behind."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from aml_pipeline.home import Home


@contextmanager
def lock(home: Home, name: str, *, shared: bool = False, wait: bool = True) -> Iterator[None]:
    """Waits for the named lock. Not re-entrant."""
    with _lock_file(home, name) as file:
        fcntl.flock(file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | (0 if wait else fcntl.LOCK_NB))
        yield


@contextmanager
def table_lock(
    home: Home, table: str, months: tuple[str, str] | None = None, *, shared: bool = False
) -> Iterator[None]:
    """Waits for a table's first to last month, or for all of it. One for each table in a process.

    A month is a byte of the lock file, so years of history take one descriptor.
    """
    first, last = (int(month.replace("-", "")) for month in months or ("0000-00", "9999-99"))
    with _lock_file(home, f"table-{table}") as file:
        fcntl.lockf(file, fcntl.LOCK_SH if shared else fcntl.LOCK_EX, last - first + 1, first)
        yield


def is_held(home: Home, name: str) -> bool:
    try:
        with lock(home, name, shared=True, wait=False):
            return False
    except BlockingIOError:
        return True


def _lock_file(home: Home, name: str) -> TextIO:
    path = home.scratch / "locks" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    # A shared lock needs a file that is open for reading, and an exclusive one a file open for writing.
    return path.open("a+")
