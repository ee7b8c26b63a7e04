"""Fits a month's members, blends them, and registers the result."""

from datetime import datetime
from importlib.metadata import version as installed_version

import pandas as pd

from aml_pipeline.errors import Refusal
from aml_pipeline.evaluation.metrics import pr_auc, pr_curve, roc_auc
from aml_pipeline.features.families import active_features
from aml_pipeline.graph.embedding import Embedding
from aml_pipeline.home import Home
from aml_pipeline.models.dataset import Dataset
from aml_pipeline.models.ensemble import Ensemble, fit_blend, typical_values
from aml_pipeline.models.fitting import fit_member
from aml_pipeline.models.options import FitOptions
from aml_pipeline.models.registry import family
from aml_pipeline.planning.task import Result, Task
from aml_pipeline.register.embedding import stored_embedding
from aml_pipeline.register.model import RegisterModel, dataset_of
from aml_pipeline.register.versions import REGISTERED_MODEL, Version, add_version
from aml_pipeline.reports.charts import Chart, Line, horizontal_bars, lines
from aml_pipeline.store.files import new_folder
from aml_pipeline.store.partitions import digest
from aml_pipeline.store.sql import render
from aml_pipeline.tracking.tracker import NOTE, RecordedRun, Tracker

EXPERIMENT = "register"


def fit_options(home: Home) -> FitOptions:
    compute = home.settings.compute
    return FitOptions(home.register.recipe, compute.seed, compute.threads, home.settings.models)


def member(task: Task) -> Result:
    name = task.step.name
    audit = task.facts("training_set")["checks"]["leak_audit"]
    if not audit["passed"]:
        raise Refusal(audit["message"])
    rows, data, _ = _training_data(task)
    held_out = rows["is_validation"].to_numpy()
    fitted = fit_member(name, data.subset(~held_out), data.subset(held_out), fit_options(task.home))
    folder = f"members/{name}-{task.fingerprint}"
    with new_folder(task.home.store / folder) as draft:
        fitted.model.save(draft)
    tracker = Tracker(task.home)
    run = tracker.record(
        EXPERIMENT,
        {"member": name},
        name,
        parent=_month_run(task, tracker).run_id,
        fingerprint=task.fingerprint,
        params={"member": name, "code_version": task.step.code_version},
        metrics=fitted.facts,
        tags=_link_back(task),
    )
    predictions = rows.loc[held_out, ["row_key", "reported_at", "label", "weight"]]
    task.connection.register(
        "predictions", predictions.assign(month=task.month, margin=fitted.validation_margins)
    )
    return Result(
        "select * from predictions",
        {"folder": folder},
        fitted.facts | _link_to(run),
        [_validation_curve(predictions.assign(score=fitted.validation_margins))],
    )


def ensemble(task: Task) -> Result:
    home, members = task.home, task.home.settings.models.members
    task.bind(*members)
    pooled = task.frame(render("register/pooled_validation", members=members))
    margins, current = pooled[list(members)], (pooled["month"] == task.month).to_numpy()
    blend = fit_blend(
        margins, pooled["label"].to_numpy(), pooled["weight"].to_numpy(), fit_options(home), current
    )
    _, data, embedding = _training_data(task)
    fitted = {name: family(name).load(home.store / task.facts(name)["folder"]) for name in members}
    model = RegisterModel(Ensemble(fitted, blend, typical_values(data)), embedding)
    validation = pooled.loc[current, ["row_key", "label", "weight"]].join(blend.scores(margins[current]))
    judged = validation["label"], validation["score"], validation["weight"]
    metrics = {
        **{f"weight_{name}": weight for name, weight in blend.weights.items()},
        "threshold": blend.threshold,
        "validation_pr_auc": pr_auc(*judged),
        "validation_roc_auc": roc_auc(*judged),
        "pooled_validation_positives": int(pooled["label"].sum()),
    }
    tracker = Tracker(home)
    run = _month_run(task, tracker)
    tracker.update(run.run_id, metrics, _link_back(task) | {"ensemble_code_version": task.step.code_version})
    number = _register(task, model, tracker, run)
    task.connection.register("validation", validation)
    return Result(
        "select * from validation",
        {"version": number} | metrics,
        _link_to(run),
        [_validation_curve(validation), horizontal_bars("Blending weights", blend.weights)],
    )


def _training_data(task: Task) -> tuple[pd.DataFrame, Dataset, Embedding | None]:
    rows, embedding = pd.read_parquet(task.inventory.path("training_set", task.month)), stored_embedding(task)
    return rows, dataset_of(rows, task.register, embedding), embedding


def _register(task: Task, model: RegisterModel, tracker: Tracker, run: RecordedRun) -> int:
    folder = f"models/{task.month}-{task.fingerprint}"
    with new_folder(task.home.store / folder) as draft:
        model.save(draft)
    categorical = {feature.name for feature in active_features(task.register) if feature.categorical}
    number = tracker.register(
        run.run_id,
        REGISTERED_MODEL,
        task.home.store / folder,
        f"{RegisterModel.__module__}:RegisterModel.load",
        task.fingerprint,
        {name: "string" if name in categorical else "double" for name in model.inputs},
        {"month": task.month},
    )
    version = Version(
        number=number,
        month=task.month,
        fingerprint=task.fingerprint,
        folder=folder,
        fitted_on_rows_before=datetime.fromisoformat(task.facts("training_set")["due_before"]),
        members=tuple(model.ensemble.members),
        inputs=tuple(model.inputs),
    )
    add_version(task.home, version)
    return number


def _month_run(task: Task, tracker: Tracker) -> RecordedRun:
    """The month's MLflow run. Whichever member finishes first creates it."""
    settings, register = task.home.settings, task.register
    training = {key: value for key, value in task.facts("training_set").items() if key != "checks"}
    data_version = task.inventory.content("training_set", task.month)
    fitted_from = data_version, task.inventory.content("bank_embeddings", task.month)
    chosen = {
        "recipe": register.recipe,
        "seed": settings.compute.seed,
        **{f"models.{key}": value for key, value in settings.models},
    }
    return tracker.record(
        EXPERIMENT,
        {"month": task.month},
        task.month,
        fingerprint=digest(fitted_from, chosen),
        params=chosen | training | {"data_version": data_version},
        # As tags, since these can change without changing the month's training set.
        tags={
            "code_version": installed_version("aml-pipeline"),
            "synthetic_data": settings.home.synthetic,
            "settings": register.model_dump(include={"label_delay_days", "features", "training"}),
            "settings.graph": register.graph.model_dump(exclude={"python"}),
        },
    )


def _link_back(task: Task) -> dict[str, str]:
    url = task.orchestration.run_url
    return {"dagster_run": url, NOTE: f"Fitted by [this Dagster run]({url})."} if url else {}


def _link_to(run: RecordedRun) -> dict[str, str]:
    return {"mlflow_run": run.url, "mlflow_run_id": run.run_id}


def _validation_curve(rows: pd.DataFrame) -> Chart:
    curve = pr_curve(rows["label"], rows["score"], rows["weight"])
    series = [Line("validation", curve["recall"], curve["precision"])]
    return lines(
        "Precision and recall on the validation window", series, x_label="Recall", y_label="Precision"
    )
