"""Opening a file of any supported format as a header and batches of cells."""

import gzip
import tempfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from aml_pipeline.config.extracts import FileSettings
from aml_pipeline.extracts.fields import Field, FileRefusal
from aml_pipeline.extracts.formats import SUFFIXES, format_of
from aml_pipeline.extracts.formats.delimited import Delimited
from aml_pipeline.extracts.formats.parquet import Parquet
from aml_pipeline.extracts.formats.source import Source, check_expansion, check_size
from aml_pipeline.extracts.formats.workbook import Workbook
from aml_pipeline.home import Home


@contextmanager
def open_source(home: Home, path: Path, name: str, fields: Sequence[Field]) -> Iterator[Source]:
    """`name` is the file as the user knows it: it gives the format, and is put on every refusal."""
    settings = home.settings.files
    home.scratch.mkdir(parents=True, exist_ok=True)
    try:
        check_size(path, settings)
        with tempfile.TemporaryDirectory(dir=home.scratch, prefix="reading-") as folder:
            if name.lower().endswith(".gz"):
                path = _expand(path, Path(folder) / "expanded", settings)
            source = _open(path, name, fields, settings, Path(folder))
            if len(source.header) > settings.max_columns:
                raise FileRefusal(
                    f"it has {len(source.header):,} columns",
                    f"The limit is {settings.max_columns:,}: max_columns in [files].",
                )
            yield source
    except FileRefusal as refusal:
        refusal.file = name
        raise


def _open(path: Path, name: str, fields: Sequence[Field], settings: FileSettings, folder: Path) -> Source:
    match format_of(name):
        case "delimited":
            return Delimited(path, fields, settings, folder)
        case "workbook":
            return Workbook(path, fields, settings)
        case "parquet":
            return Parquet(path, settings)
    raise FileRefusal("its format is not one that is read", f"Save it as one of {', '.join(SUFFIXES)}.")


def _expand(path: Path, target: Path, settings: FileSettings) -> Path:
    try:
        with gzip.open(path) as packed, target.open("wb") as expanded:
            while block := packed.read(2**22):
                expanded.write(block)
                check_expansion(path, expanded.tell(), settings)
    except (gzip.BadGzipFile, EOFError, zlib.error):
        raise FileRefusal("it is not a whole gzip file", "Deliver it again.") from None
    return target
