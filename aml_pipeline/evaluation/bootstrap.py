"""Seeded 95% percentile intervals of PR-AUC and ROC-AUC, and of differences between two scores."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from aml_pipeline.evaluation.metrics import Ranking, pr_auc_of_totals, roc_auc_of_totals

Metric = Literal["pr_auc", "roc_auc"]
AREAS = {"pr_auc": pr_auc_of_totals, "roc_auc": roc_auc_of_totals}
COUNTS_PER_BATCH = 2_000_000


@dataclass(frozen=True)
class Interval:
    estimate: float
    low: float
    high: float

    @property
    def excludes_zero(self) -> bool:
        return self.low > 0 or self.high < 0


class Bootstrap:
    """Several scores of the same rows, measured on the same resamples.

    With `groups` (parties, weeks), whole groups are drawn; a row without a group is one of its own.
    Resamples in which a figure is undefined are left out.
    """

    def __init__(
        self,
        label: ArrayLike,
        scores: Mapping[str, ArrayLike],
        weight: ArrayLike | None = None,
        *,
        groups: ArrayLike | None = None,
        resamples: int = 1000,
        seed: int = 0,
    ) -> None:
        rows = len(np.asarray(label))
        weight = np.ones(rows) if weight is None else np.asarray(weight, dtype=np.float64)
        rankings = {name: Ranking(label, score) for name, score in scores.items()}
        if groups is None:
            unit, copies = _alike_rows(list(rankings.values()), weight)
            weight = weight / copies[unit]
        else:
            unit = _group_numbers(groups)
            copies = np.ones(unit.max(initial=-1) + 1, dtype=np.int64)
        totals = {
            name: sparse.csr_array((weight, (ranking.cell, unit)), shape=(ranking.cells, len(copies)))
            for name, ranking in rankings.items()
        }

        def measure(counts: np.ndarray) -> pd.DataFrame:
            by_unit = np.ascontiguousarray(counts.T, dtype=np.float64)
            cells = {name: (matrix @ by_unit).T for name, matrix in totals.items()}
            return pd.DataFrame(
                {(name, key): area(cells[name]) for name in cells for key, area in AREAS.items()}
            )

        random = np.random.default_rng(seed)
        batch = max(1, COUNTS_PER_BATCH // max(1, len(copies)))
        self._estimates = measure(copies[None]).iloc[0]
        self._draws = pd.concat(
            measure(_draw(copies, min(batch, resamples - done), random))
            for done in range(0, resamples, batch)
        )

    def interval(self, name: str, metric: Metric = "pr_auc") -> Interval | None:
        return _percentiles(self._estimates[name, metric], self._draws[name, metric].to_numpy())

    def difference(self, name: str, baseline: str, metric: Metric = "pr_auc") -> Interval | None:
        """`name` minus `baseline`, paired by resample."""
        return _percentiles(
            self._estimates[name, metric] - self._estimates[baseline, metric],
            self._draws[name, metric].to_numpy() - self._draws[baseline, metric].to_numpy(),
        )


def interval(
    label: ArrayLike,
    score: ArrayLike,
    weight: ArrayLike | None = None,
    *,
    metric: Metric = "pr_auc",
    groups: ArrayLike | None = None,
    resamples: int = 1000,
    seed: int = 0,
) -> Interval | None:
    draws = Bootstrap(label, {"score": score}, weight, groups=groups, resamples=resamples, seed=seed)
    return draws.interval("score", metric)


def paired_difference(
    label: ArrayLike,
    score: ArrayLike,
    baseline: ArrayLike,
    weight: ArrayLike | None = None,
    *,
    metric: Metric = "pr_auc",
    groups: ArrayLike | None = None,
    resamples: int = 1000,
    seed: int = 0,
) -> Interval | None:
    """The interval of `score`'s figure minus `baseline`'s."""
    scores = {"score": score, "baseline": baseline}
    draws = Bootstrap(label, scores, weight, groups=groups, resamples=resamples, seed=seed)
    return draws.difference("score", "baseline", metric)


def _alike_rows(rankings: list[Ranking], weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Numbers the kinds of row that no figure tells apart, and counts each kind's rows.

    Drawing a count per kind is the same as drawing rows, and most negatives are of a few kinds.
    """
    kind = np.unique(weight, return_inverse=True)[1]
    for ranking in rankings:
        kind = np.unique(kind * ranking.cells + ranking.cell, return_inverse=True)[1]
    return kind, np.bincount(kind)


def _group_numbers(groups: ArrayLike) -> np.ndarray:
    number, known = pd.factorize(pd.Series(groups), sort=True)
    alone = number < 0
    number[alone] = len(known) + np.arange(alone.sum())
    return number


def _draw(copies: np.ndarray, resamples: int, random: np.random.Generator) -> np.ndarray:
    """How often each unit is drawn in each resample."""
    units, total = len(copies), copies.sum()
    # A binomial draw costs as much as about ten uniform ones.
    if total > 10 * units:
        return random.multinomial(total, copies / total, resamples)
    unit = np.repeat(np.arange(units), copies)
    return np.array(
        [np.bincount(unit[random.integers(total, size=total)], minlength=units) for _ in range(resamples)]
    )


def _percentiles(estimate: float, draws: np.ndarray) -> Interval | None:
    draws = draws[~np.isnan(draws)]
    if np.isnan(estimate) or len(draws) == 0:
        return None
    return Interval(float(estimate), *np.percentile(draws, [2.5, 97.5]).tolist())
