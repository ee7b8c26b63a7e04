"""How well scores rank. A figure that is undefined is None, never zero.

`weight` is how many rows each stands for. Rows of equal score are never told apart.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

BUDGETS = (0.01, 0.02, 0.05, 0.10)
"""The shares of a day's rows at which recall is reported."""


class Ranking:
    """Rows placed among the distinct scores of the positives, which is all that either area depends on.

    Placing them once makes each further weighting, as in a bootstrap, a single count.
    """

    def __init__(self, label: ArrayLike, score: ArrayLike) -> None:
        label, score = np.asarray(label, dtype=bool), np.asarray(score, dtype=np.float64)
        if np.isnan(score).any():
            raise ValueError("a score is missing")
        self.thresholds = np.unique(score[label])[::-1]
        step = np.searchsorted(-self.thresholds, -score)
        tied = np.append(self.thresholds, np.nan)[step] == score
        # Each threshold has three cells: negatives above it, negatives at it, positives at it.
        self.cell = 3 * step + tied + label
        self.cells = 3 * (len(self.thresholds) + 1)

    def totals(self, weight: ArrayLike | None) -> np.ndarray:
        weights = None if weight is None else np.asarray(weight, dtype=np.float64)
        return np.bincount(self.cell, weights, self.cells).astype(np.float64)


def _cells(totals: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return totals[..., 0::3], totals[..., 1::3], totals[..., 2::3]


def _ratio(numerator: np.ndarray, denominator: np.ndarray, otherwise: float = np.nan) -> np.ndarray:
    return np.divide(
        numerator, denominator, out=np.full(np.shape(numerator), otherwise), where=denominator > 0
    )


def pr_auc_of_totals(totals: np.ndarray) -> np.ndarray:
    above, tied, positives = _cells(totals)
    precision = _ratio(positives.cumsum(-1), (above + tied + positives).cumsum(-1), otherwise=0.0)
    return _ratio((positives * precision).sum(-1), positives.sum(-1))


def roc_auc_of_totals(totals: np.ndarray) -> np.ndarray:
    above, tied, positives = _cells(totals)
    outranking = (above + tied).cumsum(-1) - tied / 2
    return 1 - _ratio((positives * outranking).sum(-1), positives.sum(-1) * (above + tied).sum(-1))


def _defined(value: np.ndarray | float) -> float | None:
    return None if np.isnan(value) else float(value)


def pr_auc(label: ArrayLike, score: ArrayLike, weight: ArrayLike | None = None) -> float | None:
    """Average precision: the mean, over positives, of the precision at each one's score."""
    return _defined(pr_auc_of_totals(Ranking(label, score).totals(weight)))


def roc_auc(label: ArrayLike, score: ArrayLike, weight: ArrayLike | None = None) -> float | None:
    """The chance that a positive outranks a negative, a tie counting half."""
    return _defined(roc_auc_of_totals(Ranking(label, score).totals(weight)))


def pr_curve(label: ArrayLike, score: ArrayLike, weight: ArrayLike | None = None) -> pd.DataFrame:
    """`threshold`, `precision` and `recall` at each positive's score, highest first."""
    ranking = Ranking(label, score)
    above, tied, positives = _cells(ranking.totals(weight)[:-3])
    caught = positives.cumsum()
    return pd.DataFrame(
        {
            "threshold": ranking.thresholds,
            "precision": _ratio(caught, (above + tied + positives).cumsum()),
            "recall": _ratio(caught, positives.sum()),
        }
    )


def best_f1_threshold(label: ArrayLike, score: ArrayLike, weight: ArrayLike | None = None) -> float:
    """The highest score at or above which flagging gives the best F1. It needs a positive."""
    curve = pr_curve(label, score, weight)
    f1 = 2 * curve["precision"] * curve["recall"] / (curve["precision"] + curve["recall"])
    return float(curve["threshold"][f1.idxmax()])


@dataclass(frozen=True)
class Confusion:
    true_positives: float
    false_positives: float
    false_negatives: float
    true_negatives: float

    @property
    def precision(self) -> float | None:
        return _share(self.true_positives, self.true_positives + self.false_positives)

    @property
    def recall(self) -> float | None:
        return _share(self.true_positives, self.true_positives + self.false_negatives)

    @property
    def f1(self) -> float | None:
        errors = self.false_positives + self.false_negatives
        return _share(self.true_positives, self.true_positives + errors / 2)


def confusion_matrix(
    label: ArrayLike, score: ArrayLike, threshold: float, weight: ArrayLike | None = None
) -> Confusion:
    """Rows at or above the threshold are flagged. Without weights the counts are integers."""
    cell = 2 * (np.asarray(score) < threshold) + ~np.asarray(label, dtype=bool)
    return Confusion(*np.bincount(cell, None if weight is None else np.asarray(weight), 4).tolist())


@dataclass(frozen=True)
class DailyRecall:
    """What reviewing the top `share` of each day finds."""

    share: float
    reviewed: int
    caught: float
    positives: int
    pooled: float | None
    """Positives caught, over all positives."""
    mean_over_days: float | None
    """The mean recall of the days that have a positive."""
    precision: float | None
    threshold: float | None
    """The median over days of the lowest score reviewed."""


def daily_recall(label: ArrayLike, score: ArrayLike, day: ArrayLike, share: float) -> DailyRecall:
    """Each day's budget is rounded up. Rows tied at the cut share the places left equally.

    That is what drawing lots gives on average, so neither labels nor the order of rows can sway it.
    """
    return _review(_tied_blocks(label, score, day), share)


def budget_curve(
    label: ArrayLike, score: ArrayLike, day: ArrayLike, shares: Sequence[float] = BUDGETS
) -> pd.DataFrame:
    """A row with the fields of `DailyRecall` for each share."""
    blocks = _tied_blocks(label, score, day)
    return pd.DataFrame([_review(blocks, share) for share in shares])


def _tied_blocks(label: ArrayLike, score: ArrayLike, day: ArrayLike) -> pd.DataFrame:
    """A row for each distinct score of each day, highest first."""
    days, scores = pd.factorize(np.asarray(day), sort=True)[0], np.asarray(score, dtype=np.float64)
    # Sorting is many times faster than grouping by scores that are nearly all distinct.
    order = np.lexsort((scores, days))[::-1]
    days, scores = days[order], scores[order]
    begins = np.ones(len(order), dtype=bool)
    begins[1:] = (days[1:] != days[:-1]) | (scores[1:] != scores[:-1])
    block = begins.cumsum() - 1
    positives = np.bincount(block, np.asarray(label, dtype=bool)[order])
    blocks = pd.DataFrame(
        {"day": days[begins], "score": scores[begins], "rows": np.bincount(block), "positives": positives}
    )
    of_day = blocks.groupby("day")["rows"]
    return blocks.assign(ahead=of_day.cumsum() - blocks["rows"], day_rows=of_day.transform("sum"))


def _review(blocks: pd.DataFrame, share: float) -> DailyRecall:
    # In floating point 7% of 100 is just over 7, which must not round up to 8.
    budget = np.ceil((share * blocks["day_rows"]).round(9))
    counts = (blocks["ahead"] < budget) | (blocks["positives"] > 0)
    blocks, budget = blocks[counts], budget[counts]
    taken = (budget - blocks["ahead"]).clip(0, blocks["rows"])
    caught = (blocks["positives"] * taken / blocks["rows"]).groupby(blocks["day"]).sum()
    positives = blocks.groupby("day")["positives"].sum()
    return DailyRecall(
        share=share,
        reviewed=int(taken.sum()),
        caught=float(caught.sum()),
        positives=int(positives.sum()),
        pooled=_share(caught.sum(), positives.sum()),
        mean_over_days=_defined((caught / positives)[positives > 0].mean()),
        precision=_share(caught.sum(), taken.sum()),
        threshold=_defined(blocks[taken > 0].groupby("day")["score"].min().median()),
    )


def _share(part: float, whole: float) -> float | None:
    return float(part / whole) if whole else None
