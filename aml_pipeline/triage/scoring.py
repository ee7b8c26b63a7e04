"""Builds the ranking of the unlabelled alerts, and its spreadsheet."""

import pandas as pd

from aml_pipeline.planning.task import Result, Task
from aml_pipeline.reports.spreadsheet import write_csv, write_workbook
from aml_pipeline.store.sql import render
from aml_pipeline.triage.loading import load_alerts
from aml_pipeline.triage.model import TriageModel
from aml_pipeline.triage.places import SYNTHETIC, alert_settings, model_folder, outputs
from aml_pipeline.triage.reasons import reasons_for


def alert_scores(task: Task) -> Result:
    home, version = task.home, task.inventory.facts("alert_model")["version"]
    model = TriageModel.load(model_folder(home, version), home.settings.compute.threads)
    task.bind("alert_features")
    table = task.frame(render("alerts/unlabelled_alerts"))
    scored = pd.DataFrame({"number": table["number"], "score": 0.0, "reasons": ""})
    if len(table):
        features = model.features(load_alerts(task.inventory, task.connection, table, model.recipe.families))
        scored = scored.assign(score=model.probability(features), reasons=reasons_for(model, features, table))
    task.connection.register("scored", scored)
    task.keep("ranked", render("alerts/alert_scores", version=version))
    _write_spreadsheets(task, task.frame("select * from ranked"), version)
    return Result("select * from ranked", {"version": version})


def _write_spreadsheets(task: Task, ranked: pd.DataFrame, version: str) -> None:
    columns = alert_settings(task.home).columns
    unmapped = [role for role in ("date", "customer") if not getattr(columns, role)]
    shown = ranked.drop(columns=["model_version", *unmapped])
    notes = [
        *([SYNTHETIC] if task.home.settings.home.synthetic else []),
        "The score is the estimated probability that the alert proves true.",
        "A reason says what raised the score. It is no finding about the customer.",
        f"Model version {version}.",
    ]
    write_csv(outputs(task.home) / "alert_scores.csv", shown)
    write_workbook(outputs(task.home) / "alert_scores.xlsx", shown, sheet="Alerts", notes=notes)
