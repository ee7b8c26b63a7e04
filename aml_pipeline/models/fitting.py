"""Fitting one member: once to predict the validation rows, and again so as not to waste their labels."""

import time
from dataclasses import dataclass, replace

import numpy as np

from aml_pipeline.evaluation.metrics import pr_auc, roc_auc
from aml_pipeline.models.base import Model
from aml_pipeline.models.dataset import Dataset
from aml_pipeline.models.options import FitOptions
from aml_pipeline.models.registry import family


@dataclass(frozen=True, eq=False)
class FittedMember:
    model: Model
    """The model that ships."""
    validation_margins: np.ndarray
    """From a model that never learnt from the validation rows."""
    facts: dict[str, float | int | bool | None]
    """For logs and tracking. They hold no category text."""


def fit_member(
    name: str, train: Dataset, validation: Dataset, options: FitOptions, *, refit: bool = True
) -> FittedMember:
    started = time.perf_counter()
    model = family(name).fit(train, validation, options)
    margins = model.margin(validation.features)
    refitted = refit and model.refits and not options.as_published and len(validation) > 0
    if refitted:
        train = train.concat(_at_sampling_rate_of(train, validation, options.seed))
        model = family(name).fit(train, None, replace(options, rounds=model.rounds))
    facts = {
        "rows": len(train),
        "positives": train.positives,
        "columns": len(model.columns),
        "rounds": model.rounds,
        "refitted": refitted,
        "validation_pr_auc": pr_auc(validation.label, margins, validation.weight),
        "validation_roc_auc": roc_auc(validation.label, margins, validation.weight),
        "fit_seconds": round(time.perf_counter() - started, 2),
    }
    return FittedMember(model, margins, facts)


def _at_sampling_rate_of(train: Dataset, validation: Dataset, seed: int) -> Dataset:
    """Thins the validation negatives. Denser than the others, they would teach that new rows are safe."""
    weight = np.maximum(validation.weight, train.weight[~train.label].mean())
    weight[validation.label] = validation.weight[validation.label]
    kept = np.random.default_rng(seed).random(len(validation)) < validation.weight / weight
    return replace(validation, weight=weight).subset(kept)
