"""Plain tables for the terminal. Users' text is printed as text."""

import shlex
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import click

from aml_pipeline.home import Home


def printable(value: object) -> str:
    """Without the control characters that a terminal would act on."""
    if value is None:
        return "-"
    text = f"{value:,}" if type(value) is int else f"{value:.3f}" if isinstance(value, float) else str(value)
    return "".join(character if character.isprintable() else " " for character in text)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Columns of numbers are set to the right."""
    rows = list(rows)
    numeric = [any(isinstance(row[at], int | float) for row in rows) for at in range(len(header))]
    lines = [list(header), *([printable(cell) for cell in row] for row in rows)]
    widths = [max(len(line[at]) for line in lines) for at in range(len(header))]
    click.echo()
    for line in lines:
        cells = (
            c.rjust(w) if right else c.ljust(w) for c, w, right in zip(line, widths, numeric, strict=True)
        )
        click.echo("  ".join(cells).rstrip())
    click.echo()


def print_places(home: Home, outputs: Mapping[str, Path]) -> None:
    """Where to look: those of the outputs that exist, the catalog and the UIs."""
    for name, path in {**outputs, "SQL views": home.catalog}.items():
        if path.exists():
            click.echo(f"{name + ':':<20}{path}")
    click.echo(f"{'Dagster and MLflow:':<20}aml ui --home {shlex.quote(str(home.root))}")
