"""What the formats have in common: their shape towards the reader, and the limits on size."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Protocol

import pyarrow as pa

from aml_pipeline.config.extracts import FileSettings
from aml_pipeline.extracts.fields import Field, FileRefusal

Picks = Mapping[str, tuple[int, Field]]
"""The columns to read: the name of each in a batch, with its position in the header and its field."""

MEGABYTE = 2**20


class Source(Protocol):
    header: list[str]

    def batches(self, picks: Picks) -> Iterator[pa.Table]:
        """The rows that are not blank: `line` and the picked columns, or `line` and `ragged` text."""


def check_size(path: Path, settings: FileSettings) -> None:
    if not (path.is_file() and os.access(path, os.R_OK)):
        raise FileRefusal("it cannot be opened", "Check that it is a file and that you may read it.")
    if not (size := path.stat().st_size):
        raise FileRefusal("it is empty", "Deliver it again, or take it away.")
    if size > settings.max_file_mb * MEGABYTE:
        raise FileRefusal(
            f"it is larger than {settings.max_file_mb:,} MB", "Split it, or raise max_file_mb in [files]."
        )


def check_expansion(path: Path, expanded: int, settings: FileSettings) -> None:
    if expanded > settings.max_file_mb * MEGABYTE:
        raise FileRefusal(
            f"it expands to more than {settings.max_file_mb:,} MB",
            "Split it, or raise max_file_mb in [files].",
        )
    if expanded > max(32 * MEGABYTE, settings.max_expansion * path.stat().st_size):
        raise FileRefusal(
            f"it expands to more than {settings.max_expansion} times its size",
            "If it really is an extract, raise max_expansion in [files].",
        )
