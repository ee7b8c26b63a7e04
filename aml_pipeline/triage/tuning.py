"""Choices among many, made on the tuning repeats so that the scoring repeats stay a fair test of them."""

from dataclasses import replace
from statistics import fmean
from typing import Any

import optuna

from aml_pipeline.triage.recipe import LEADER, Recipe
from aml_pipeline.triage.validation import TUNING_REPEATS, CrossValidation

SELECTION_QUANTILES = (0.5, 0.9)
SPLINE_PENALTIES = (0.003, 0.03)
"""Inverse strengths."""


def leader_settings(validation: CrossValidation, recipe: Recipe, trials: int) -> dict[str, Any]:
    def objective(trial: optuna.Trial) -> float:
        trial.suggest_float("learning_rate", 0.01, 0.1, log=True)
        trial.suggest_int("num_leaves", 3, 24, log=True)
        trial.suggest_int("min_data_in_leaf", 5, 200, log=True)
        trial.suggest_float("feature_fraction", 0.1, 0.6)
        trial.suggest_float("lambda_l2", 1, 100, log=True)
        trial.suggest_categorical("extra_trees", [False, True])
        return _tuning_auc(validation, replace(recipe, tuned={LEADER: trial.params}))

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    sampler = optuna.samplers.TPESampler(n_startup_trials=5, seed=validation.options.seed)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    study.optimize(objective, trials)
    return study.best_params


def selection_quantile(validation: CrossValidation, recipe: Recipe) -> float:
    return max(
        SELECTION_QUANTILES, key=lambda share: _tuning_auc(validation, replace(recipe, selection=share))
    )


def spline_penalty(validation: CrossValidation, recipe: Recipe) -> dict[str, float]:
    def auc(settings: dict[str, float]) -> float:
        tuned = {**recipe.tuned, "spline_logistic": settings}
        return _tuning_auc(validation, replace(recipe, members=(LEADER, "spline_logistic"), tuned=tuned))

    return max(({"C": strength} for strength in SPLINE_PENALTIES), key=auc)


def _tuning_auc(validation: CrossValidation, recipe: Recipe) -> float:
    return fmean(validation.out_of_fold(recipe, repeat).auc for repeat in TUNING_REPEATS)
