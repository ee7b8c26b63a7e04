"""Locks between processes. The kernel drops them with their holder, so a kill leaves none behind."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager

from aml_pipeline.home import Home


@contextmanager
def lock(home: Home, name: str, *, shared: bool = False, wait: bool = True) -> Iterator[None]:
    """Waits for the named lock. Not re-entrant."""
    path = home.scratch / "locks" / name
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        fcntl.flock(file, (fcntl.LOCK_SH if shared else fcntl.LOCK_EX) | (0 if wait else fcntl.LOCK_NB))
        yield


def is_held(home: Home, name: str) -> bool:
    try:
        with lock(home, name, shared=True, wait=False):
            return False
    except BlockingIOError:
        return True
