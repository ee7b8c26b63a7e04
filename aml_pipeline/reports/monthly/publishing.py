"""Puts the report together, and writes it to `outputs/` and to MLflow."""

import tempfile
from pathlib import Path

import pandas as pd

from aml_pipeline.planning.task import Result, Task
from aml_pipeline.reports.monthly import card, model, operations, performance
from aml_pipeline.reports.monthly.evidence import Evidence
from aml_pipeline.reports.page import Page
from aml_pipeline.tracking.tracker import Tracker

SYNTHETIC = (
    "Synthetic data. These figures show that the product runs, and are no evidence of how well it finds "
    "laundering."
)


def walk_forward_report(task: Task) -> Result:
    home, evidence = task.home, Evidence(task)
    if not evidence.months:
        return Result(facts={"skipped": "no month is scored yet"})
    month = evidence.months[-1]
    kept = home.outputs / "reports" / f"{month}.html"
    page = report(evidence, named=True)
    page.write(kept)
    page.write(home.outputs / "report.html")
    # A month that the champion scored has no run of its own.
    runs = [task.inventory.facts("ensemble", fitted) for fitted in task.inventory.filled("ensemble")]
    if runs:
        with tempfile.TemporaryDirectory(dir=home.scratch) as folder:
            copy = Path(folder) / "report.html"
            report(evidence, named=False).write(copy)
            Tracker(home).update(runs[-1]["mlflow_run_id"], artifacts={copy.name: copy})
    written = {"month": month, "path": kept.relative_to(home.root).as_posix()}
    task.connection.register("written", pd.DataFrame([written]))
    links = {"mlflow_run": runs[-1]["mlflow_run"]} if runs else {}
    return Result("select * from written", {"month": month, "report": "outputs/report.html"}, links)


def report(evidence: Evidence, *, named: bool) -> Page:
    """Unless `named`, it holds no free text: no name of a bank, file or person, and no pin's reason."""
    home, months = evidence.task.home, evidence.months
    newest = max(
        found.newest for m, found in evidence.task.inventory.ledger.months.items() if m <= months[-1]
    )
    subtitle = f"Register monitoring, {months[0]} to {months[-1]}. Rows up to {newest:%Y-%m-%d}."
    page = Page(
        "Monthly report and model card",
        subtitle if named else f"{subtitle} This copy leaves out names and free text.",
        SYNTHETIC if home.settings.home.synthetic else None,
    )
    card.summary(page.section("Summary"), evidence)
    card.model_card(page.section("Model card"), evidence)
    performance.by_month(page.section("Ranking by month"), evidence)
    performance.by_budget(page.section("Review budget"), evidence)
    performance.calibration(page.section("Calibration"), evidence)
    operations.monitoring(page.section("Monitoring"), evidence)
    model.promotion(page.section("Promotion decisions"), evidence, named=named)
    model.inside(page.section("Weights and importance"), evidence)
    model.interbank_graph(page.section("Interbank graph"), evidence, named=named)
    operations.data(page.section("Data"), evidence, named=named)
    operations.settings(page.section("Settings"), evidence)
    return page
