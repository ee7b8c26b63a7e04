"""What the report rests on. Each costly summary is worked out once, so that a daily rerun reads no rows."""

import base64
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from aml_pipeline.evaluation.attribution import score_drops
from aml_pipeline.evaluation.metrics import budget_curve, pr_auc
from aml_pipeline.graph.embedding import column_families
from aml_pipeline.planning.task import Task
from aml_pipeline.register.columns import METRICS
from aml_pipeline.register.metrics import labelled_scores
from aml_pipeline.register.model import RegisterModel, with_embeddings
from aml_pipeline.register.monitoring import watched_model
from aml_pipeline.register.remembered import remembered
from aml_pipeline.register.reporting_steps import MONITORING
from aml_pipeline.register.tables import feature_names
from aml_pipeline.register.versions import find_version
from aml_pipeline.reports.charts import Chart

SHOWN_MONTHS = 12
BUDGETS = (0.005, 0.01, 0.02, 0.05, 0.10, 0.20)
SCORE_BANDS = (0, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1)
EXPLAINED_POSITIVES = 200


@dataclass
class Evidence:
    task: Task

    @cached_property
    def months(self) -> list[str]:
        """The newest months that have a decision on the model in force, with rows or not."""
        inventory = self.task.inventory
        return [month for month in inventory.horizon if inventory.content("model_in_force", month)][
            -SHOWN_MONTHS:
        ]

    @cached_property
    def metrics(self) -> pd.DataFrame:
        return self._stored("monthly_metrics", list(METRICS))

    @cached_property
    def ensemble(self) -> pd.DataFrame:
        """The ensemble's rows of `monthly_metrics`."""
        return self.metrics[self.metrics["model"] == "ensemble"].sort_values("month")

    @cached_property
    def monitoring(self) -> pd.DataFrame:
        return self._stored("monitoring", list(MONITORING))

    @cached_property
    def pooled_months(self) -> list[str]:
        """Those whose labels are all due. Only where none of them has a positive, the others too."""
        labelled = self.ensemble[self.ensemble["label_coverage"] > 0]
        due = labelled[~labelled["provisional"].astype(bool)]
        return list((due if due["positives"].sum() else labelled)["month"])

    @cached_property
    def summaries(self) -> dict[str, dict[str, Any]]:
        # A month's figures change when its labels do, whereas `basis` changes with any outcome of any month.
        figures = self.ensemble.drop(columns="basis").set_index("month")
        return {month: self._summary(month, figures.loc[month].to_dict()) for month in self.pooled_months}

    def pooled(self, part: str) -> pd.DataFrame:
        """The `budgets` or `bands` of all pooled months, one under the other."""
        return pd.DataFrame([row for summary in self.summaries.values() for row in summary[part]])

    @cached_property
    def model_month(self) -> str | None:
        """The month of the model that the report describes."""
        return watched_model(self.task.inventory, self.months[-1]) if self.months else None

    def importance(self, month: str) -> dict[str, float]:
        """By family, the mean fall in the ensemble's log-odds of the newest known positives without it."""
        basis = [self.task.inventory.content(table, month) for table in ("ensemble", "training_set")]
        found: dict[str, float] = remembered(
            self.task, "importance", basis, lambda: _importance(self.task, month)
        )
        return found

    def chart(self, name: str, draw: Callable[..., Chart], *arguments: object, **options: object) -> Chart:
        """`draw(*arguments, **options)`, unless the last report's chart of this name had the same."""

        def drawn() -> list[str]:
            chart = draw(*arguments, **options)
            return [base64.b64encode(chart.png).decode(), chart.alt]

        # As text, a frame would show only its first and last rows.
        basis = [
            value.to_csv() if isinstance(value, pd.DataFrame | pd.Series) else value for value in arguments
        ]
        png, alt = remembered(self.task, f"chart-{name}", [basis, options], drawn)
        return Chart(base64.b64decode(png), alt)

    def _stored(self, table: str, columns: list[str]) -> pd.DataFrame:
        paths = self.task.inventory.filled(table)
        frames = [pd.read_parquet(path) for name, path in paths.items() if name in (*self.months, "all")]
        rows = pd.concat(frames, ignore_index=True) if frames else pd.DataFrame(columns=columns)
        return rows[rows["month"].isin(self.months)]

    def _summary(self, month: str, figures: dict[Any, Any]) -> dict[str, Any]:
        task = self.task
        basis = [figures, *(task.inventory.content(table, month) for table in ("scores", "transactions"))]
        found: dict[str, Any] = remembered(
            task, month, basis, lambda: summarise(labelled_scores(task.connection, task.inventory, month))
        )
        return found


def summarise(rows: pd.DataFrame) -> dict[str, Any]:
    """A month's `labelled_scores` as counts that add up over months."""
    # Rows without a label still take up places in their day.
    label = rows["label"].fillna(False)
    budgets = budget_curve(label, rows["score"], rows["day"], BUDGETS)
    by_amount = budget_curve(label, rows["amount"], rows["day"], BUDGETS)
    known = rows[rows["label"].notna()].astype({"label": bool})
    bands = known.groupby(np.digitize(known["score"], SCORE_BANDS[1:-1])).agg(
        rows=("score", "size"), expected=("score", "sum"), positives=("label", "sum")
    )
    return {
        "budgets": budgets.assign(by_amount=by_amount["caught"]).to_dict("records"),
        "bands": bands.reset_index(names="band").to_dict("records"),
        "amount_pr_auc": pr_auc(known["label"], known["amount"]),
    }


def _importance(task: Task, month: str) -> dict[str, float]:
    version = find_version(task.home, task.inventory.facts("ensemble", month)["version"])
    rows = pd.read_parquet(task.inventory.path("training_set", month), filters=[("label", "==", True)])
    if not set(version.inputs) <= set(rows):  # the settings have changed, and the refit is yet to come
        return {}
    model = RegisterModel.of(task.home, version)
    features = with_embeddings(rows.tail(EXPLAINED_POSITIVES)[model.inputs], model.embedding)
    families = feature_names(task.register)
    if model.embedding is not None:
        families["bank_embeddings"] = list(column_families())
    drops = score_drops(
        lambda changed: model.ensemble.score(changed)["score"].to_numpy(),
        features,
        families,
        model.ensemble.typical,
    )
    return {str(family): float(drop) for family, drop in drops.mean().sort_values(ascending=False).items()}
