"""Which processes still work in a home. A lock tells, since a process id means nothing on another host."""

import atexit
import fcntl
import os
import uuid
from functools import cache
from pathlib import Path

from aml_pipeline.home import Home


def own_name() -> str:
    return _name_of(os.getpid())


def announce(home: Home) -> str:
    """Marks this process as present until it ends, and returns its name."""
    announce_as(home, own_name())
    return own_name()


def announce_as(home: Home, name: str) -> None:
    _hold(_folder(home) / name)


def is_present(home: Home, name: str) -> bool:
    try:
        with (_folder(home) / name).open() as mark:
            fcntl.flock(mark, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False


def departed(home: Home) -> list[Path]:
    """The marks of the processes that ended without clearing up."""
    return [mark for mark in _folder(home).glob("[!.]*") if not is_present(home, mark.name)]


def _folder(home: Home) -> Path:
    return home.scratch / "present"


@cache
def _name_of(process_id: int) -> str:
    """By id, so that a forked process gets a name of its own."""
    return uuid.uuid4().hex[:12]


@cache
def _hold(path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    # Locked before it gets its name, or it could be taken for the mark of a departed process.
    hidden = path.with_name(f".{path.name}")
    fcntl.flock(os.open(hidden, os.O_RDWR | os.O_CREAT, 0o600), fcntl.LOCK_EX)
    hidden.rename(path)
    atexit.register(path.unlink, missing_ok=True)
