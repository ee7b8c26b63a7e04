"""The `aml` command. It imports the rest only when a command runs, so that `--help` is instant."""

import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from aml_pipeline.errors import Refusal, RunFailure

if TYPE_CHECKING:
    from aml_pipeline.home import Home

_FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
_FOLDER = click.Path(file_okay=False, path_type=Path)


def _set_home(context: click.Context, option: click.Parameter, folder: Path | None) -> None:
    if folder:
        os.environ["AML_HOME"] = str(folder)


home_option: Callable[[Any], Any] = click.option(
    "--home",
    type=_FOLDER,
    expose_value=False,
    callback=_set_home,
    help="The deployment's folder. Default: AML_HOME, else ./aml-home.",
)


def _entered_home() -> "Home":
    from aml_pipeline.environment import enter
    from aml_pipeline.home import Home

    home = Home.open()
    click.get_current_context().with_resource(enter(home))
    return home


@click.group()
@home_option
@click.version_option(package_name="aml-pipeline")
def aml() -> None:
    """Ranks transaction reports and alerts for anti-money-laundering review.

    Exit status: 0 done, 1 a run failed, 2 the input or the settings were refused.
    """


@aml.command()
@home_option
@click.option("--rows", type=click.IntRange(min=1), help="Rows in the year. Default: 175,683.")
def demo(rows: int | None) -> None:
    """Write a synthetic register into the home, and run it."""
    from aml_pipeline.commands import demo

    demo.write_demo_home(rows)
    _run(only_ingest=False)


@aml.command()
@home_option
@click.argument("files", nargs=-1, required=True, type=_FILE)
@click.option("--preset", help="A known layout: fm1, amlworld or icij.")
@click.option(
    "--answer", "answers", multiple=True, metavar="KEY=VALUE", help="Answers a question in advance."
)
def init(files: tuple[Path, ...], preset: str | None, answers: tuple[str, ...]) -> None:
    """Write a commented aml.toml from the files' own columns and dates."""
    from aml_pipeline.commands import init

    init.init(files, preset, dict(answer.partition("=")[::2] for answer in answers))


@aml.command()
@home_option
@click.option("--only", type=click.Choice(["ingest"]), help="Stop once the transactions are stored.")
def run(only: str | None) -> None:
    """Bring whatever is missing or stale up to date."""
    _run(only_ingest=only == "ingest")


def _run(only_ingest: bool) -> None:
    home = _entered_home()
    from aml_pipeline.commands import run

    with_alerts = home.settings.alerts and not only_ingest
    if home.settings.register_ or not with_alerts:
        run.run(home, only_ingest)
    if with_alerts:
        _run_alerts(home)


@aml.command()
@home_option
@click.option(
    "--check", is_flag=True, help="Exit with 1 on an overdue file, a missing queue or a failed run."
)
def status(check: bool) -> None:
    """Show each month's rows, labels, model, metrics and staleness."""
    home = _entered_home()
    from aml_pipeline.commands import status

    if status.status(home) and check:
        sys.exit(1)


@aml.command()
@home_option
@click.argument("message_id", metavar="ID")
def explain(message_id: str) -> None:
    """Show a row's issued score, rank, reasons, inputs, model and source line."""
    home = _entered_home()
    from aml_pipeline.commands import explain

    explain.explain(home, message_id)


@aml.command()
@home_option
@click.argument("version", type=int, required=False)
@click.option("--release", is_flag=True, help="Lift the pin, and let the monthly comparison decide again.")
@click.option("--reason", default="no reason given", help="Why. It goes on record.")
@click.option("--by", help="Who decided. Default: your login.")
def promote(version: int | None, release: bool, reason: str, by: str | None) -> None:
    """Pin, approve or roll back the model in force."""
    if release == (version is not None):
        raise click.UsageError("Give either a VERSION or --release.")
    home = _entered_home()
    from aml_pipeline.commands import promote

    promote.promote(home, version, reason, by)


@aml.command()
@home_option
@click.argument("file", type=_FILE)
@click.option(
    "--out", required=True, type=click.Path(dir_okay=False, path_type=Path), help="CSV or .parquet."
)
def score(file: Path, out: Path) -> None:
    """Score a new file by the champion and the stored history. Nothing else changes."""
    home = _entered_home()
    from aml_pipeline.commands import score

    score.score(home, file, out)


@aml.command()
@home_option
@click.argument("name")
@click.option("--undo", is_flag=True, help="Take a withdrawn file back in.")
def withdraw(name: str, undo: bool) -> None:
    """Take a wrong file's rows out of the register. What was issued stays on record."""
    home = _entered_home()
    from aml_pipeline.commands import withdraw

    withdraw.withdraw(home, name, undo)


@aml.command()
@home_option
@click.option("--paper-recipe", is_flag=True, help="Add the paper's own recipe. It is many times slower.")
def study(paper_recipe: bool) -> None:
    """Compare estimators and inputs on a chronological hold-out, and write the report."""
    home = _entered_home()
    from aml_pipeline.commands import study

    study.study(home, paper_recipe)


@aml.command()
@home_option
def ui() -> None:
    """Serve Dagster, with its sensor and schedule, and MLflow on loopback."""
    home = _entered_home()
    from aml_pipeline.commands import ui

    ui.serve(home)


@aml.command()
@home_option
@click.argument("server", type=click.Choice(["dagster", "daemon", "mlflow", "worker"]))
@click.option("--host", envvar="AML_HOST", default="127.0.0.1", show_envvar=True, help="Default: loopback.")
@click.option(
    "--port",
    envvar="AML_PORT",
    type=click.IntRange(1, 65535),
    show_envvar=True,
    help="Default: as in aml.toml.",
)
@click.option(
    "--name", envvar="HOSTNAME", default=os.uname().nodename, help="A worker's. Default: the host's."
)
@click.option("--check", is_flag=True, help="Exit with 1 unless that server answers.")
def serve(server: str, host: str, port: int | None, name: str, check: bool) -> None:
    """Run one server of a deployment on PostgreSQL, or a worker."""
    home = _entered_home()
    from aml_pipeline.commands import serve

    (serve.check if check else serve.serve)(home, server, serve.Place(host, port, name))


@aml.group()
@home_option
def alerts() -> None:
    """Rank a rule engine's alerts."""


@alerts.command("run")
@home_option
def alerts_run() -> None:
    """Rank the unlabelled alerts. The model is fitted again only if the labelled ones changed."""
    _run_alerts(_entered_home())


def _run_alerts(home: "Home") -> None:
    from aml_pipeline.commands import alerts

    alerts.run(home)


@alerts.command("study")
@home_option
def alerts_study() -> None:
    """Search for the best recipe, compare simpler models, and write the report."""
    home = _entered_home()
    from aml_pipeline.commands import alerts

    alerts.study(home)


@alerts.command("demo")
@home_option
@click.option("--alerts", "count", type=click.IntRange(min=200), help="Default: 2,000; 14,000 is full size.")
def alerts_demo(count: int | None) -> None:
    """Write synthetic alerts and their histories into the home, and rank them."""
    from aml_pipeline.commands import alerts_demo

    alerts_demo.write_demo_home(count)
    _run_alerts(_entered_home())


def main() -> None:
    os.umask(0o077)
    try:
        aml()
    except (Refusal, RunFailure, OSError) as error:
        click.echo(f"Error: {error}", err=True)
        sys.exit(2 if isinstance(error, Refusal) else 1)
