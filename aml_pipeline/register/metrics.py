"""Judges each month's scores by every label at hand, and writes the figures to the month's MLflow run."""

from dataclasses import asdict
from datetime import datetime
from typing import Any

import pandas as pd

from aml_pipeline.evaluation.bootstrap import interval
from aml_pipeline.evaluation.metrics import budget_curve, confusion_matrix, pr_auc, roc_auc
from aml_pipeline.months import Span
from aml_pipeline.planning.inventory import REGISTER_EXTRACTS, Inventory
from aml_pipeline.planning.task import Result, Task
from aml_pipeline.register.calendar import labels_due_on, labels_judged_on
from aml_pipeline.register.columns import METRICS
from aml_pipeline.register.issued import batches
from aml_pipeline.register.limits import calibration, verdicts
from aml_pipeline.register.tables import bind_outcomes, label_events
from aml_pipeline.store.engine import Connection, bind, define
from aml_pipeline.store.partitions import digest
from aml_pipeline.store.sql import render
from aml_pipeline.tracking.tracker import Tracker

_ALL_TIME = Span(datetime(1000, 1, 1), datetime(9000, 1, 1))
_NOT_FIGURES = ("month", "model", "provisional", "basis")


def monthly_metrics(task: Task) -> Result:
    inventory = task.inventory
    earlier = inventory.filled("monthly_metrics").get("all")
    stored = pd.read_parquet(earlier) if earlier else pd.DataFrame(columns=list(METRICS))
    months = []
    for month in inventory.filled("scores"):
        basis = _basis(task, month)
        rows = stored[stored["basis"] == basis].to_dict("records")
        if not rows:
            rows = _judge(task, month)
            _track(task, month, rows)
        months += [row | {"basis": basis} for row in rows]
    task.connection.register("judged", pd.DataFrame(months, columns=list(METRICS)).astype(object))
    facts = {"months": len(inventory.filled("scores")), "checks": verdicts([calibration(months)])}
    return Result(render("register/monthly_metrics", columns=METRICS), facts)


def bind_every_label(connection: Connection, inventory: Inventory) -> None:
    """Defines `label_events`: those of the connection's `transactions`, whenever they become known."""
    bind_outcomes(connection, inventory)
    define(connection, "label_events", label_events(inventory.home.register, _ALL_TIME))


def labelled_scores(connection: Connection, inventory: Inventory, month: str) -> pd.DataFrame:
    """A month's scores with `label` (missing where unknown), `day`, `party`, `amount` and what was issued."""
    home = inventory.home
    for table in ("scores", "transactions"):
        bind(connection, table, [inventory.path(table, month)])
    bind_every_label(connection, inventory)
    if issued := batches(home, month):
        bind(connection, "issued_scores", issued)
    query = render("register/labelled_scores", now=labels_judged_on(home, month), issued=bool(issued))
    return connection.execute(query).df().astype({"label": "boolean"})


def _basis(task: Task, month: str) -> str:
    """All that a month's figures depend on, so that a day's file has only its own month judged again."""
    inventory, connection = task.inventory, task.connection
    bind(connection, "transactions", [inventory.path("transactions", month)])
    bind_outcomes(connection, inventory)
    define(connection, "month_outcomes", "from outcome_extracts semi join transactions using (id)")
    outcomes = connection.execute(render("content_hash", table="month_outcomes", without=())).fetchall()
    return digest(
        [inventory.content(table, month) for table in ("scores", "worklists", REGISTER_EXTRACTS)],
        outcomes,
        inventory.facts("ensemble", month).get("mlflow_run_id"),
        labels_judged_on(task.home, month),
        task.register.model_dump(include={"label_delay_days", "outcomes"}),
        task.step.code_version,
    )


def _judge(task: Task, month: str) -> list[dict[str, Any]]:
    rows = labelled_scores(task.connection, task.inventory, month)
    known = rows[rows["label"].notna()].astype({"label": bool})
    shared = {
        "month": month,
        "positives": int(known["label"].sum()),
        "scored_rows": len(rows),
        "label_coverage": len(known) / len(rows),
        "provisional": task.home.now() < labels_due_on(task.home, month),
    }
    members = [name for name in task.home.settings.models.members if f"score_{name}" in rows]
    return [
        shared | {"model": "ensemble"} | _ranking(rows, known, "score") | _decisions(task, month, known),
        *(shared | {"model": name} | _ranking(rows, known, f"score_{name}") for name in members),
    ]


def _ranking(rows: pd.DataFrame, known: pd.DataFrame, score: str) -> dict[str, Any]:
    # Rows without a label still take up places in their day.
    budgets = budget_curve(rows["label"].fillna(False), rows[score], rows["day"])
    return {
        "pr_auc": pr_auc(known["label"], known[score]),
        "roc_auc": roc_auc(known["label"], known[score]),
        "expected_positives": float(known[score].sum()),
        **{f"recall_top_{budget.share * 100:.0f}_percent": budget.pooled for budget in budgets.itertuples()},
    }


def _decisions(task: Task, month: str, known: pd.DataFrame) -> dict[str, Any]:
    """For the ensemble alone: its interval, its confusion matrix, and the figures as issued."""
    figures: dict[str, Any] = {}
    seed = task.home.settings.compute.seed
    if spread := interval(known["label"], known["score"], groups=known["party"], seed=seed):
        figures |= {"pr_auc_low": spread.low, "pr_auc_high": spread.high}
    if (threshold := task.inventory.facts("ensemble", month).get("threshold")) is not None:
        figures |= {
            "threshold": threshold,
            **asdict(confusion_matrix(known["label"], known["score"], threshold)),
        }
    issued = known[known["issued_score"].notna()]
    positives = issued[issued["label"]]
    figures["issued_pr_auc"] = pr_auc(issued["label"], issued["issued_score"])
    caught, missed = positives["issued_in_queue"].sum(), positives[~positives["issued_in_queue"]]
    if not task.register.outcomes_only:
        figures["issued_recall"] = caught / len(positives) if len(positives) else None
    elif len(positives) and issued["sampled_with_chance"].notna().any():
        # Below the cut only the random sample was reviewed, and each of its finds stands for many.
        total = caught + (1 / missed["sampled_with_chance"]).sum()
        figures["issued_recall"] = caught / total if total else None
    return figures


def _track(task: Task, month: str, rows: list[dict[str, Any]]) -> None:
    tracker = Tracker(task.home)
    for row in rows:
        # A month that the champion scored has no run of its own yet.
        if run_id := task.inventory.facts(row["model"], month).get("mlflow_run_id"):
            figures = {name: value for name, value in row.items() if name not in _NOT_FIGURES}
            tracker.update(run_id, figures, {"provisional": row["provisional"]})
