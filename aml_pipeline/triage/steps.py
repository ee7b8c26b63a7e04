"""The steps of alert triage, in the order that they run."""

import hashlib
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

from aml_pipeline.home import Home
from aml_pipeline.models.registry import FAMILIES
from aml_pipeline.planning.inventory import Inventory
from aml_pipeline.planning.step import Check, Input, Step
from aml_pipeline.triage.places import accepted_recipe_file, alert_settings
from aml_pipeline.triage.recipe import MEMBER_SETTINGS, Recipe

_HERE = "aml_pipeline.triage"
_step = partial(Step, group="alerts", monthly=False)
_READER = (
    "triage/reading.py",
    "extracts/reader.py",
    "extracts/formats/*.py",
    "sql/extracts/checked_rows.sql",
)
MODEL_SOURCES: tuple[str | Path, ...] = (
    *(
        f"triage/{name}.py"
        for name in ("blend", "features", "folds", "members", "model", "recipe", "validation")
    ),
    "triage/families/*.py",
    "sql/alerts/variable.sql",
    "models/calibration.py",
    *(file for name in MEMBER_SETTINGS for file in FAMILIES[name].source_files),
)
_ALERT = {
    "id": "The alert's identifier; without one, its number.",
    "date": "When the alert was raised.",
    "label": "Whether the alert proved true; null for the alerts to rank.",
    "customer": "The customer's key.",
}
_SOURCE = {"file": "The file that delivered the alert.", "line": "Its line in that file."}
_NUMBER = {"number": "The alert's place in the files, from 1."}
_DIGEST = {"history_digest": "A hash of the alert's transactions."}


def alert_steps(home: Home) -> list[Step]:
    history = [_history()] if alert_settings(home).history else []
    return [_alerts(), *history, *_feature_steps([step.name for step in history]), *_model_steps()]


def _reads(*tables: str) -> tuple[Input, ...]:
    return tuple(Input(table, monthly=False) for table in tables)


def _settings(*keys: str) -> Callable[[Inventory, str], object]:
    return lambda inventory, month: alert_settings(inventory.home).model_dump(include=set(keys))


def _delivery(files: str, *keys: str) -> Callable[[Inventory, str], object]:
    """The content of the files under one key of `[alerts]`, and all that decides how they are read."""

    def state(inventory: Inventory, month: str) -> object:
        home = inventory.home
        paths = [home.root / name for name in getattr(alert_settings(home), files)]
        contents = [path.is_file() and _content(path, path.stat().st_ctime_ns) for path in paths]
        reading = home.settings.files.model_dump(), home.settings.home.time_zone
        return contents, reading, _settings(files, *keys)(inventory, month)

    return state


@cache
def _content(path: Path, changed_ns: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def fitting_settings(inventory: Inventory) -> object:
    settings = inventory.home.settings
    return settings.compute.seed, settings.models.rounds, _settings("folds", "variables")(inventory, "")


def _alerts() -> Step:
    return _step(
        "alerts",
        "One row for each alert. Profile columns are named by their kind, as in `numbers: income`.",
        build=f"{_HERE}.reading:alerts",
        sources=(*_READER, "sql/alerts/*alerts.sql", "sql/alerts/column_kinds.sql"),
        reads=(),
        columns=_NUMBER | _ALERT | _SOURCE,
        settings=_delivery("table", "columns"),
    )


def _history() -> Step:
    return _step(
        "alert_history",
        "The transactions behind the alerts.",
        build=f"{_HERE}.reading:alert_history",
        sources=(*_READER, "sql/alerts/alert_history.sql"),
        reads=(),
        columns={
            "alert_id": "The alert that the transaction belongs to.",
            "occurred_at": "When it took place.",
            "is_incoming": "Whether the money came in.",
            "type": "The kind of transaction, in lower case.",
            "amount": "Money, or a standardised index.",
            "direction": "The direction as delivered, in lower case.",
        },
        settings=_delivery("history", "history_columns"),
        checks=(Check("every_row_read", "No row of the history was rejected."),),
    )


def _feature_steps(history: list[str]) -> list[Step]:
    return [
        _step(
            "alert_features",
            "Every alert with the features that need no fitting, named `family: label`.",
            build=f"{_HERE}.tables:alert_features",
            sources=(
                *(f"triage/{name}.py" for name in ("tables", "history", "layout", "folds")),
                "sql/alerts/history/*.sql",
                "sql/alerts/alert_features.sql",
            ),
            reads=_reads("alerts", *history),
            columns=_NUMBER | _ALERT | _SOURCE | _DIGEST,
            settings=_settings("folds", "midnight", "burst_minutes", "burst_size", "history_columns"),
        ),
        _step(
            "labelled_alerts",
            "The alerts to learn from. Unlabelled alerts change nothing here, and so cause no refit.",
            build=f"{_HERE}.tables:labelled_alerts",
            sources=("triage/tables.py", "triage/families/profile.py", "sql/alerts/labelled_alerts.sql"),
            reads=_reads("alert_features"),
            columns={"position": "The alert's place among the labelled, from 1."} | _ALERT | _DIGEST,
            settings=_settings("variables"),
            checks=(Check("no_leaking_column", "No profile column all but gives the label."),),
            # Where alerts are merely numbered, an unlabelled one among them shifts the rest.
            volatile_columns=("id",),
        ),
    ]


def _model_steps() -> list[Step]:
    return [
        _step(
            "alert_model",
            "The model of the accepted or the default recipe, and the out-of-fold scores that calibrate it.",
            build=f"{_HERE}.training:alert_model",
            sources=("triage/training.py", *MODEL_SOURCES),
            reads=_reads("labelled_alerts"),
            columns={
                "rows": "The alert's row in `labelled_alerts`, from 0.",
                "fold": "The fold that held it out.",
                "label": "Whether it proved true.",
                "score": "Its probability under the model of the other folds.",
            },
            kinds=("lightgbm", "mlflow"),
            settings=lambda inventory, month: (
                fitting_settings(inventory),
                Recipe.accepted(accepted_recipe_file(inventory.home)),
            ),
        ),
        _step(
            "alert_validation",
            "Cross-validated figures: how many false alerts can be closed while keeping the true ones.",
            build=f"{_HERE}.training:alert_validation",
            sources=("triage/training.py", "triage/closure.py"),
            reads=_reads("labelled_alerts", "alert_model"),
            columns={
                "target": "The share of true alerts to keep.",
                "threshold": "The score below which alerts may be closed.",
                "recall": "The share of true alerts kept, in folds that had no say in their threshold.",
                "closed": "The share of false alerts closed in those folds.",
            },
            kinds=("python", "parquet"),
            settings=lambda inventory, month: inventory.facts("alert_features").get("folds"),
        ),
        _step(
            "alert_scores",
            "The unlabelled alerts, ranked, with a calibrated probability and reasons.",
            build=f"{_HERE}.scoring:alert_scores",
            sources=("triage/scoring.py", "triage/reasons.py", "sql/alerts/alert_scores.sql"),
            reads=_reads("alert_features", "alert_model"),
            columns={
                "id": _ALERT["id"],
                "score": "The probability that the alert proves true.",
                "rank": "1 for the highest score.",
                "reasons": "What raised the score most.",
                "date": _ALERT["date"],
                "customer": _ALERT["customer"],
                **_SOURCE,
                "model_version": "The fingerprint of the model.",
            },
            kinds=("python", "parquet"),
        ),
    ]
