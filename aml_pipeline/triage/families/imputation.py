"""Multiple imputation under a multivariate normal model, fitted by EM on bootstrap samples."""

import hashlib
from collections.abc import Iterator

import numpy as np

from aml_pipeline.triage.alerts import Alerts
from aml_pipeline.triage.families.base import Columns, FittedFamily, State
from aml_pipeline.triage.naming import label_of

IMPUTATIONS = 5
EM_STEPS = 8
RIDGE = 1e-3
"""Keeps columns that are sums of others from making the covariance singular."""


def fit_imputer(numbers: np.ndarray) -> State:
    """One model for each imputation, so that their spread holds the doubt about the model too."""
    known = np.ma.masked_invalid(numbers)
    centre, spread = known.mean(axis=0).filled(0), known.std(axis=0).filled(0)
    spread[spread == 0] = 1
    standard = (numbers - centre) / spread
    random = np.random.default_rng(0)
    models = [_normal_model(random.choice(standard, len(standard))) for _ in range(IMPUTATIONS)]
    return {
        "centre": centre,
        "spread": spread,
        "least": known.min(axis=0).filled(0),
        "most": known.max(axis=0).filled(0),
        "means": np.array([mean for mean, _ in models]),
        "precisions": np.array([precision for _, precision in models]),
        "incomplete": np.isnan(numbers).any(axis=0),
    }


def impute(state: State, numbers: np.ndarray) -> np.ndarray:
    """A completed copy for each imputation. A row's draws are seeded by its own values alone."""
    standard = (numbers - state["centre"]) / state["spread"]
    completed = np.tile(numbers, (IMPUTATIONS, 1, 1))
    for rows, gaps in _patterns(numbers):
        noise = np.array([_noise(row[~gaps], gaps.sum()) for row in numbers[rows]])
        for at, (mean, precision) in enumerate(zip(state["means"], state["precisions"], strict=True)):
            expected, doubt = _given_the_rest(standard[rows], gaps, mean, precision)
            drawn = expected + np.einsum("rj,ij->ri", noise[:, at], np.linalg.cholesky(doubt))
            values = drawn * state["spread"][gaps] + state["centre"][gaps]
            completed[at][np.ix_(rows, gaps)] = values.clip(state["least"][gaps], state["most"][gaps])
    return completed


def _normal_model(standard: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    rows_in_all, width = standard.shape
    mean, precision, filled = np.zeros(width), np.eye(width), np.nan_to_num(standard)
    patterns = list(_patterns(standard))
    for _ in range(EM_STEPS):
        unexplained = np.zeros((width, width))
        for rows, gaps in patterns:
            filled[np.ix_(rows, gaps)], doubt = _given_the_rest(standard[rows], gaps, mean, precision)
            unexplained[np.ix_(gaps, gaps)] += len(rows) * doubt
        mean = filled.mean(axis=0)
        covariance = ((filled - mean).T @ (filled - mean) + unexplained) / rows_in_all
        precision = np.linalg.inv(covariance + RIDGE * np.eye(width))
    return mean, precision


def _patterns(numbers: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each set of columns that some rows lack, with those rows."""
    missing = np.isnan(numbers)
    incomplete = np.flatnonzero(missing.any(axis=1))
    patterns, which = np.unique(missing[incomplete], axis=0, return_inverse=True)
    for at, gaps in enumerate(patterns):
        yield incomplete[which.ravel() == at], gaps


def _given_the_rest(
    standard: np.ndarray, gaps: np.ndarray, mean: np.ndarray, precision: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The mean and covariance of the missing values, given the known ones."""
    doubt = np.linalg.inv(precision[np.ix_(gaps, gaps)])
    slopes = -doubt @ precision[np.ix_(gaps, ~gaps)]
    return mean[gaps] + np.einsum("rj,ij->ri", standard[:, ~gaps] - mean[~gaps], slopes), doubt


def _noise(known: np.ndarray, gaps: int) -> np.ndarray:
    seed = int.from_bytes(hashlib.blake2b(known.tobytes(), digest_size=8).digest())
    return np.random.default_rng(seed).standard_normal((IMPUTATIONS, gaps))


def _numbers(alerts: Alerts) -> np.ndarray:
    return alerts.table[alerts.columns("numbers")].to_numpy(dtype=np.float64)


def _imputed(state: State, alerts: Alerts) -> Columns:
    means = impute(state, _numbers(alerts)).mean(axis=0)
    names = alerts.columns("numbers")
    return {label_of(names[at]): means[:, at] for at in np.flatnonzero(state["incomplete"])}


IMPUTED = FittedFamily(lambda alerts: fit_imputer(_numbers(alerts)), _imputed)
