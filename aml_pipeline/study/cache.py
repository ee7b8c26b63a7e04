"""Finished work in the store, so that an interrupted study resumes and a repeat fits nothing."""

import shutil
from collections.abc import Callable
from pathlib import Path

from aml_pipeline.home import Home
from aml_pipeline.store.files import new_folder


def cached(home: Home, key: str, fingerprint: str, make: Callable[[Path], None]) -> Path:
    """The folder that `make` filled for this fingerprint. Each key keeps its newest alone."""
    folder = home.store / "study" / key / fingerprint
    if not folder.exists():
        shutil.rmtree(folder.parent, ignore_errors=True)
        with new_folder(folder) as draft:
            make(draft)
    return folder
