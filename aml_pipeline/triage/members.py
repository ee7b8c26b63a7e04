"""Fitting the members of a recipe on a table of features."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from aml_pipeline.models.base import Model
from aml_pipeline.models.dataset import Dataset
from aml_pipeline.models.lightgbm import LightGBM
from aml_pipeline.models.options import FitOptions
from aml_pipeline.models.registry import family
from aml_pipeline.triage.recipe import LEADER, MEMBER_SETTINGS, Recipe

CLEAR_DIRECTION = 4.0
"""Standard errors by which a feature's own AUC must differ from a half for it to be held monotone."""
MOST_COLUMNS_PER_TREE = 50
"""Histories give hundreds of features that say much the same, and each adds to a tree's cost."""
NULL_FITS = 8
NULL_ROUNDS = 40


def dataset(features: pd.DataFrame, label: np.ndarray) -> Dataset:
    return Dataset(features, label, np.ones(len(label)), {})


def fit_member(name: str, recipe: Recipe, train: Dataset, options: FitOptions) -> list[Model]:
    """One model for each of the recipe's seeds."""
    own = recipe.for_member(name)
    rounds, settings = MEMBER_SETTINGS[name]
    if name == LEADER:
        settings = _leader_settings(train)
    options = replace(
        options,
        rounds=options.settings.rounds or rounds,
        overrides={**settings, **own.tuned[name]},
        monotone=_directions(train) if own.monotone else {},
    )
    return [family(name).fit(train, None, replace(options, seed=options.seed + n)) for n in range(own.seeds)]


def margin(models: Sequence[Model], features: pd.DataFrame) -> np.ndarray:
    return sum((model.margin(features) for model in models), np.zeros(len(features))) / len(models)


def gains(model: Model) -> pd.Series:
    """The leader's split gain from each of its features."""
    assert isinstance(model, LightGBM)
    return pd.Series(model.booster.feature_importance("gain"), model.columns)


def null_importances(train: Dataset, options: FitOptions) -> pd.DataFrame:
    """Each feature's gain (a row) with the true labels (column 0), and with shuffled ones."""
    random = np.random.default_rng(options.seed)
    labels = [train.label, *(random.permutation(train.label) for _ in range(NULL_FITS))]
    quick = _leader_settings(train) | {"learning_rate": 0.15}
    options = replace(options, rounds=NULL_ROUNDS, overrides=quick)
    fits = [LightGBM.fit(replace(train, label=label), None, options) for label in labels]
    return pd.concat(map(gains, fits), axis=1)


def selected(importances: pd.DataFrame, quantile: float) -> list[str]:
    """The features whose true gain is above this quantile of their null gains, and always the strongest."""
    true, null = importances.iloc[:, 0], importances.iloc[:, 1:]
    return importances.index[(true > null.quantile(quantile, axis=1)) | (true == true.max())].tolist()


def feature_aucs(features: pd.DataFrame, label: np.ndarray) -> pd.DataFrame:
    """Each feature's `auc` on the rows that have it, and its `standard_error` were it mere noise."""
    ranks = features.rank()
    positives, negatives = ranks[label].count(), ranks[~label].count()
    pairs = (positives * negatives).where(lambda count: count > 0)
    return pd.DataFrame(
        {
            "auc": (ranks[label].sum() - positives * (positives + 1) / 2) / pairs,
            "standard_error": np.sqrt((positives + negatives + 1) / (12 * pairs)),
        }
    )


def _leader_settings(train: Dataset) -> dict[str, Any]:
    settings = MEMBER_SETTINGS[LEADER][1]
    # Without any column, the fit itself refuses.
    share = min(settings["feature_fraction"], MOST_COLUMNS_PER_TREE / max(len(train.features.columns), 1))
    return settings | {"feature_fraction": share}


def _directions(train: Dataset) -> dict[str, int]:
    alone = feature_aucs(train.features, train.label)
    strength = (alone["auc"] - 0.5) / alone["standard_error"]
    return {str(name): int(np.sign(z)) for name, z in strength.items() if abs(z) >= CLEAR_DIRECTION}
