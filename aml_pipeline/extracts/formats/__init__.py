"""One module for each format that users' files come in."""

from pathlib import PurePath

SUFFIXES = {
    ".csv": "delimited",
    ".tsv": "delimited",
    ".txt": "delimited",
    ".parquet": "parquet",
    ".xlsx": "workbook",
}


def format_of(name: str) -> str | None:
    """Any of them may be compressed as `.gz`, and `.gz` alone is taken for text."""
    suffix = PurePath(name.lower().removesuffix(".gz")).suffix
    return SUFFIXES.get(suffix, "delimited" if not suffix and name.lower().endswith(".gz") else None)
