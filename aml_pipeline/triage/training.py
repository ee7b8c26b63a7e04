"""Builds the model from the labelled alerts, and the figures that cross-validation gives for it."""

from dataclasses import asdict
from typing import Any

import pandas as pd

from aml_pipeline.planning.task import Result, Task
from aml_pipeline.store.files import new_folder
from aml_pipeline.triage.alerts import Alerts
from aml_pipeline.triage.closure import closure_across_folds
from aml_pipeline.triage.folds import fitting_folds
from aml_pipeline.triage.loading import fit_options, load_alerts
from aml_pipeline.triage.model import TriageModel
from aml_pipeline.triage.places import EXPERIMENT, accepted_recipe_file, alert_settings, model_folder
from aml_pipeline.triage.recipe import DEFAULT, Recipe
from aml_pipeline.triage.validation import CrossValidation, OutOfFold, auc_interval


def alert_model(task: Task) -> Result:
    home, options = task.home, fit_options(task.home)
    accepted = Recipe.accepted(accepted_recipe_file(home))
    alerts = _labelled(task, accepted or DEFAULT)
    recipe = accepted.within(alerts.families) if accepted else None
    # The settings may since have taken away all that the study chose.
    origin = "accepted" if recipe and recipe.families else "default"
    recipe = recipe if recipe and recipe.families else DEFAULT.within(alerts.families)
    kind = fitting_folds(alert_settings(home))
    validation = CrossValidation(alerts, kind, options)
    judged = validation.out_of_fold(recipe)
    with new_folder(model_folder(home, task.fingerprint)) as draft:
        TriageModel.fit(alerts, recipe, validation.blend(recipe), options).save(draft)
    facts = {
        "version": task.fingerprint,
        "origin": origin,
        "recipe": recipe.as_dict(),
        "available_families": alerts.families,
        "folds": kind,
        "alerts": len(alerts),
        "positives": int(alerts.label.sum()),
    }
    task.connection.register("out_of_fold", pd.DataFrame(asdict(judged)))
    return Result("select * from out_of_fold", facts, {"mlflow": _record(task, facts, judged)})


def alert_validation(task: Task) -> Result:
    model, kind = task.inventory.facts("alert_model"), task.inventory.facts("alert_features")["folds"]
    recipe = Recipe.from_dict(model["recipe"])
    task.bind("alert_model", "labelled_alerts")
    if kind == model["folds"]:
        stored = task.frame("select * from alert_model")
        judged = OutOfFold(**{str(name): column.to_numpy() for name, column in stored.items()})
    else:
        # Thresholds are applied to the issued scores, so they need the model's calibration, not the folds'.
        issued = TriageModel.load(model_folder(task.home, model["version"])).blend
        validation = CrossValidation(_labelled(task, recipe), kind, fit_options(task.home))
        judged = validation.out_of_fold(recipe, blend=issued)
    area = auc_interval(task.frame("select * from labelled_alerts").iloc[judged.rows], judged.score)
    task.connection.register("closure", closure_across_folds(judged))
    facts = {"folds": kind, "roc_auc": area.estimate, "roc_auc_low": area.low, "roc_auc_high": area.high}
    return Result("select * from closure", facts)


def _labelled(task: Task, recipe: Recipe) -> Alerts:
    task.bind("labelled_alerts")
    table = task.frame("select * from labelled_alerts")
    return load_alerts(task.inventory, task.connection, table, recipe.families)


def _record(task: Task, facts: dict[str, Any], judged: OutOfFold) -> str:
    from aml_pipeline.tracking.tracker import NOTE, Tracker

    folder, dagster = model_folder(task.home, task.fingerprint), task.orchestration.run_url
    files = {f"model/{path.relative_to(folder)}": path for path in folder.rglob("*") if path.is_file()}
    run = Tracker(task.home).record(
        EXPERIMENT,
        {"kind": "model", "version": task.fingerprint},
        f"model {task.fingerprint[:8]}",
        params=facts,
        metrics={"out_of_fold_roc_auc": judged.auc},
        tags={"synthetic_data": task.home.settings.home.synthetic, NOTE: f"[Dagster run]({dagster})"},
        artifacts=files,
    )
    return run.url
