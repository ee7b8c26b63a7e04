"""Fitting one member: once to predict the validation rows, and again so as not to waste their labels."""

import time
from concurrent.futures import ThreadPoolExecutor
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
    kind = family(name)
    refitted = refit and kind.refits and not options.as_published and len(validation) > 0
    if not refitted:
        model = kind.fit(train, validation, options)
        margins = model.margin(validation.features)
    else:
        part, train = train, train.concat(_at_sampling_rate_of(train, validation, options.seed))
        first, model = _fit_twice(kind, part, validation, train, options)
        margins = first.margin(validation.features)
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


def _fit_twice(
    kind: type[Model], part: Dataset, validation: Dataset, whole: Dataset, options: FitOptions
) -> tuple[Model, Model]:
    if options.stops_early:
        first = kind.fit(part, validation, options)
        return first, kind.fit(whole, None, replace(options, rounds=first.rounds))
    if options.threads % 2 or not kind.fits_side_by_side:
        return kind.fit(part, validation, options), kind.fit(whole, None, options)
    # The refit waits for nothing, and a booster gains less from more threads than two fits do.
    half = replace(options, threads=options.threads // 2)
    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(lambda rows: kind.fit(rows, None, half), (part, whole))
    first.threads = second.threads = options.threads
    return first, second


def _at_sampling_rate_of(train: Dataset, validation: Dataset, seed: int) -> Dataset:
    """Thins the validation negatives. Denser than the others, they would teach that new rows are safe."""
    weight = np.maximum(validation.weight, train.weight[~train.label].mean())
    weight[validation.label] = validation.weight[validation.label]
    kept = np.random.default_rng(seed).random(len(validation)) < validation.weight / weight
    return replace(validation, weight=weight).subset(kept)
