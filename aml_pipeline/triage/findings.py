"""Searches for a recipe on some labelled alerts, and measures it on the others."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from aml_pipeline.config.alerts import AlertStudySettings, FoldKind
from aml_pipeline.evaluation.bootstrap import Interval
from aml_pipeline.models.options import FitOptions
from aml_pipeline.triage.alerts import Alerts
from aml_pipeline.triage.closure import closure_on_held_out
from aml_pipeline.triage.folds import hold_out
from aml_pipeline.triage.model import TriageModel
from aml_pipeline.triage.recipe import DEFAULT, Recipe
from aml_pipeline.triage.search import Experiment, Search
from aml_pipeline.triage.validation import CrossValidation, resampled


@dataclass(frozen=True, eq=False)
class Findings:
    folds: FoldKind
    searched: int
    held_out: int
    recipe: Recipe
    ledger: pd.DataFrame
    roc_auc: Interval
    """Of the accepted recipe on the held-out alerts: the figure to report."""
    gain_over_default: Interval
    search_roc_auc: float
    """On the folds that chose the recipe, and so flattering."""
    closure: pd.DataFrame
    """Without thresholds: those of the study's model do not fit the scores that are issued."""
    importance: pd.Series

    @property
    def keeps_default(self) -> bool:
        """Whether the search's recipe is clearly worse than the default on the held-out alerts."""
        return self.gain_over_default.high < 0

    @property
    def comparison(self) -> str:
        gain = self.gain_over_default
        outcome = (
            "The search's recipe is clearly worse, so the default ranks the alerts."
            if self.keeps_default
            else "The search's recipe ranks the alerts."
        )
        return (
            f"Against the default recipe, the held-out ROC-AUC differs by {gain.estimate:+.3f} "
            f"(95% interval {gain.low:+.3f} to {gain.high:+.3f}). {outcome}"
        )


def search_and_measure(
    alerts: Alerts,
    kind: FoldKind,
    settings: AlertStudySettings,
    options: FitOptions,
    folder: Path | None = None,
    report: Callable[[Experiment], None] = lambda experiment: None,
) -> Findings:
    searched, held_out = map(alerts.take, hold_out(alerts.table, kind, settings.held_out_share, options.seed))
    validation = CrossValidation(searched, kind, options, folder)
    search = Search(validation, settings, report)
    recipes = {"accepted": search.run(), "default": DEFAULT.within(searched.families)}
    models = {name: TriageModel.fit(searched, r, validation.blend(r), options) for name, r in recipes.items()}
    scores = {name: model.score(held_out) for name, model in models.items()}
    draws = resampled(held_out.table, scores)
    area, gain = draws.interval("accepted", "roc_auc"), draws.difference("accepted", "default", "roc_auc")
    assert area is not None and gain is not None
    ledger = pd.DataFrame(experiment.as_row() for experiment in search.ledger)
    return Findings(
        folds=kind,
        searched=len(searched),
        held_out=len(held_out),
        recipe=search.recipe,
        ledger=ledger,
        roc_auc=area,
        gain_over_default=gain,
        search_roc_auc=float(ledger.loc[ledger["accepted"], "mean_roc_auc"].iloc[-1]),
        closure=closure_on_held_out(
            validation.out_of_fold(search.recipe), held_out.label, scores["accepted"]
        ).drop(columns="threshold"),
        importance=models["accepted"].summary["importance"],
    )
