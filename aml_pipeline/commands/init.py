"""`aml init`: a home for the user's own files."""

import shlex
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

import click

from aml_pipeline.extracts.starter import Question, write_starter
from aml_pipeline.home import locate


def init(files: Sequence[Path], preset: str | None, answers: Mapping[str, str]) -> None:
    starter = write_starter(locate(), files, preset, _ask if sys.stdin.isatty() else None, answers)
    click.echo(
        f"Wrote {starter.path} for {starter.rows:,} rows, {starter.first_month} to {starter.last_month}."
    )
    for notice in starter.notices:
        click.echo(f"- {notice}")
    first = "Check its columns" if starter.is_ready else "Answer its open question"
    click.echo(f"{first}, then: aml run --home {shlex.quote(str(starter.path.parent))}")


def _ask(question: Question) -> str:
    choices = click.Choice(question.choices) if question.choices else None
    return str(click.prompt(question.text, type=choices))
