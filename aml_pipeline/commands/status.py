"""`aml status`: the files, the months, and what needs attention."""

from collections.abc import Iterator
from typing import Any

import click
import pyarrow.parquet as pq

from aml_pipeline.commands.printing import print_table, printable
from aml_pipeline.extracts.ledger import is_current
from aml_pipeline.home import Home
from aml_pipeline.planning.inventory import Inventory
from aml_pipeline.planning.planner import Planner
from aml_pipeline.register.calendar import not_scored
from aml_pipeline.register.health import failed_runs, problems, rows_outside_calendar, warnings
from aml_pipeline.register.steps import register_steps
from aml_pipeline.store.catalog import refresh_catalog
from aml_pipeline.tracking.location import repoint
from aml_pipeline.triage.steps import alert_steps


def status(home: Home) -> list[str]:
    """Prints the state of the home, and returns its problems."""
    inventory = Inventory(home)
    if home.catalog.exists():
        # A home that was moved is whole again after any first command.
        refresh_catalog(home)
        repoint(home)
    found: list[str] = []
    if home.settings.register_ or not home.settings.alerts:
        _show_register(inventory)
        found += problems(inventory)
    if home.settings.alerts:
        _show_alerts(inventory)
    found += failed_runs(inventory)
    for problem in found:
        click.echo(f"Problem: {printable(problem)}")
    return found


def _show_register(inventory: Inventory) -> None:
    if inventory.ledger.generation:
        print_table(
            ("file", "status", "read", "accepted", "duplicates", "rejected", "corrections", "outdated"),
            (
                (e.name, e.status, e.read, e.accepted, e.duplicates, e.rejected, e.corrections, e.outdated)
                for e in inventory.ledger.files
            ),
        )
        show_months(inventory)
    if not is_current(inventory.home):
        click.echo("The inbox or the way it is read has changed. `aml run` takes that in.")
    for warning in (*rows_outside_calendar(inventory), *warnings(inventory)):
        click.echo(f"Note: {printable(warning)}")


def _show_alerts(inventory: Inventory) -> None:
    planner = Planner(inventory, alert_steps(inventory.home))
    print_table(
        ("alert triage", "rows", "state"),
        (
            (
                name,
                getattr(inventory.record(name), "rows", None),
                "stale" if planner.is_stale(name, None) else "up to date",
            )
            for name in planner.steps
        ),
    )


def show_months(inventory: Inventory) -> None:
    header = (
        "month",
        "rows",
        "positives",
        "model",
        "in force",
        "PR-AUC",
        "ROC-AUC",
        "recall@5%",
        "labelled",
        "state",
    )
    print_table(header, _months(inventory))
    if inventory.home.settings.home.synthetic:
        click.echo("The data is synthetic: these figures show that the product runs, and nothing more.")


def _months(inventory: Inventory) -> Iterator[tuple[object, ...]]:
    planner = Planner(inventory, register_steps(inventory.home))
    stored = inventory.filled("monthly_metrics").get("all")
    judged = pq.ParquetFile(stored).read().to_pylist() if stored else []
    metrics: dict[str, dict[str, Any]] = {row["month"]: row for row in judged if row["model"] == "ensemble"}
    for month in inventory.horizon:
        figures, delivered = metrics.get(month, {}), inventory.ledger.months.get(month)
        yield (
            month,
            delivered.rows if delivered else 0,
            figures.get("positives", inventory.facts("transactions", month).get("labelled_positive")),
            inventory.facts("ensemble", month).get("version"),
            inventory.facts("model_in_force", month).get("version"),
            *(figures.get(name) for name in ("pr_auc", "roc_auc", "recall_top_5_percent")),
            f"{figures['label_coverage']:.0%}" if figures else None,
            _state(planner, month) + (", provisional" if figures.get("provisional") else ""),
        )


def _state(planner: Planner, month: str) -> str:
    stale = [name for name, step in planner.steps.items() if step.monthly and planner.is_stale(name, month)]
    if stale:
        return f"stale from {stale[0]}"
    inventory = planner.inventory
    if not inventory.home.register.has_labels:
        return "no labels"
    decision = inventory.facts("model_in_force", month).get("decision")
    return not_scored(inventory, month) or (
        "up to date" if decision == "promoted" else f"up to date, {decision}"
    )
