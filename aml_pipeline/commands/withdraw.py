"""`aml withdraw`: takes a wrong file out of the register, or back in."""

import click

from aml_pipeline.extracts import ingest
from aml_pipeline.home import Home
from aml_pipeline.store.catalog import refresh_catalog


def withdraw(home: Home, name: str, undo: bool) -> None:
    entry = ingest.restore(home, name) if undo else ingest.withdraw(home, name)
    refresh_catalog(home)
    click.echo(f"{entry.name} is {entry.status}. `aml run` restates the months that it touches.")
