"""Confines a process, and those it starts, to a home."""

import atexit
import gc
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import duckdb

from aml_pipeline.errors import RunFailure
from aml_pipeline.home import Home
from aml_pipeline.store.files import DRAFTS
from aml_pipeline.store.presence import announce, departed

_CACHES = ("MPLCONFIGDIR", "NUMBA_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR", "XDG_CACHE_HOME")
_THREAD_LIMITS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "LOKY_MAX_CPU_COUNT",
)
# Dagster's processes talk through sockets in TMPDIR, and a socket's path has 104 bytes at most.
_LONGEST_TMPDIR = 80
_OLDEST_DRAFT_SECONDS = 86_400


def confine(home: Home) -> None:
    """Call before the heavy libraries are imported: they read these variables once."""
    os.umask(0o077)
    # The libraries hold a million objects, and at Python's own threshold it walks them again and again,
    # and once more as it exits.
    gc.set_threshold(30_000)
    atexit.register(gc.freeze)
    os.environ["AML_HOME"] = str(home.root)
    for variable in _CACHES:
        os.environ.setdefault(variable, str(home.scratch / "cache"))
    for variable in _THREAD_LIMITS:
        os.environ[variable] = str(home.settings.compute.threads)
    announce(home)
    temporary = home.scratch / "tmp"
    temporary.mkdir(parents=True, exist_ok=True)
    tempfile.tempdir = str(temporary)
    if len(os.fsencode(temporary)) <= _LONGEST_TMPDIR:
        os.environ["TMPDIR"] = str(temporary)


@contextmanager
def enter(home: Home) -> Iterator[None]:
    """Confines a command. If it stores nothing in a new home, it leaves nothing there."""
    confine(home)
    try:
        yield
    except duckdb.OperationalError as error:  # out of disk or memory
        raise RunFailure(str(error).partition("\n")[0]) from None
    finally:
        if not any(path.is_file() for path in home.store.rglob("*")) and not (home.root / "dagster").exists():
            for folder in (home.scratch, home.store):
                shutil.rmtree(folder, ignore_errors=True)


def sweep_drafts(home: Home) -> None:
    """Removes what killed processes were writing. A draft's name begins with its writer's."""
    marks = departed(home)
    writers = tuple(f".{mark.name}-" for mark in marks)
    drafts = [*home.root.glob(f"{DRAFTS}*"), *home.scratch.glob(f"*/{DRAFTS}")]
    drafts += [*home.store.rglob(DRAFTS), *home.outputs.rglob(DRAFTS)]
    for draft in drafts:
        with suppress(FileNotFoundError):  # its writer has just finished
            # Age tells where the writer's mark is lost, as it is in a home restored without its scratch.
            if draft.name.startswith(writers) or time.time() - draft.stat().st_mtime > _OLDEST_DRAFT_SECONDS:
                shutil.rmtree(draft) if draft.is_dir() else draft.unlink()
    for mark in marks:
        mark.unlink(missing_ok=True)
