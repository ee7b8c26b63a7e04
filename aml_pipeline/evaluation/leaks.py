"""Finding raw columns that all but give the label."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from aml_pipeline.evaluation.metrics import pr_auc

LEAK_PRECISION = 0.8
"""How far from the base rate to 1 a column's average precision must get to be a leak."""
MARK_PRECISION = 0.95
MARK_RECALL = 0.5
"""One value or null pattern is also a leak if it is this sure, and covers this share of the positives."""
MIN_POSITIVES = 10
FOLDS = 5
BINS_PER_CLASS = 16

Kind = Literal["values", "nulls", "one value"]


@dataclass(frozen=True)
class Leak:
    """Safe to log: it names the column and none of its values."""

    column: str
    kind: Kind
    average_precision: float


def find_leaks(
    raw: pd.DataFrame, label: ArrayLike, weight: ArrayLike, parties: Collection[str] = ()
) -> list[Leak]:
    """The leaking columns, worst first, each with the simplest account of its leak.

    Repeat offenders and one prolific suspect are honest, so the columns in `parties` leak only by a null
    pattern or one value that reaches the limit of average precision.
    """
    label, weight = np.asarray(label, dtype=bool), np.asarray(weight, dtype=np.float64)
    if min(label.sum(), (~label).sum()) < MIN_POSITIVES:
        return []
    fold = np.empty(len(label), dtype=int)
    shuffled = np.random.default_rng(0).permutation(len(label))
    fold[shuffled[np.argsort(label[shuffled], kind="stable")]] = np.arange(len(label)) % FOLDS
    audit = _Audit(label, weight, [fold == number for number in range(FOLDS)])
    leaks = (audit.leak(name, raw[name], is_party=name in parties) for name in raw.columns)
    return sorted(filter(None, leaks), key=lambda leak: -leak.average_precision)


@dataclass(frozen=True)
class _Audit:
    label: np.ndarray
    weight: np.ndarray
    folds: list[np.ndarray]

    @property
    def limit(self) -> float:
        base_rate = float(np.average(self.label, weights=self.weight))
        return base_rate + LEAK_PRECISION * (1 - base_rate)

    def leak(self, name: str, column: pd.Series, is_party: bool) -> Leak | None:
        """By the simplest reading that gives the label on held-out rows."""
        missing = column.isna().to_numpy().astype(int)
        codes = pd.factorize(column)[0] + 1
        marks: dict[Kind, np.ndarray] = {"nulls": missing, "one value": codes}
        for kind, values in marks.items():
            marked = [self._best_value(values, held) for held in self.folds]
            rated = [self._rates(values, held) for held in self.folds] if kind == "nulls" else marked
            precision = self._precision(rated)
            if precision >= self.limit or (not is_party and self._is_sure_mark(marked)):
                return Leak(name, kind, precision)
        if is_party:
            return None
        readings = [[self._rates(codes, held) for held in self.folds]]
        if pd.api.types.is_numeric_dtype(column):
            numbers = column.to_numpy(np.float64, na_value=np.nan)
            readings.append([self._rates(self._bins(numbers, held), held) for held in self.folds])
        precision = max(map(self._precision, readings))
        return Leak(name, "values", precision) if precision >= self.limit else None

    def _is_sure_mark(self, predictions: list[np.ndarray]) -> bool:
        marked = self._pooled(predictions) > 0
        if (marked & self.label).sum() < max(MIN_POSITIVES, MARK_RECALL * self.label.sum()):
            return False
        # Where nearly all rows are positive, any common value is precise.
        needed = max(MARK_PRECISION, self.limit)
        return bool(np.average(self.label[marked], weights=self.weight[marked]) >= needed)

    def _precision(self, predictions: list[np.ndarray]) -> float:
        return pr_auc(self.label, self._pooled(predictions), self.weight) or 0.0

    def _pooled(self, predictions: list[np.ndarray]) -> np.ndarray:
        score = np.empty(len(self.label))
        for held, prediction in zip(self.folds, predictions, strict=True):
            score[held] = prediction
        return score

    def _counts(self, codes: np.ndarray, held: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The weight of positives, and of all rows, at each code outside the held fold."""
        weight = self.weight * ~held
        return np.bincount(codes, weight * self.label), np.bincount(codes, weight)

    def _rates(self, codes: np.ndarray, held: np.ndarray) -> np.ndarray:
        positives, rows = self._counts(codes, held)
        return ((positives + positives.sum() / rows.sum()) / (rows + 1))[codes[held]]

    def _best_value(self, codes: np.ndarray, held: np.ndarray) -> np.ndarray:
        """Whether a held row has the one value that alone gives the best F1 elsewhere."""
        positives, rows = self._counts(codes, held)
        return codes[held] == np.argmax(positives / (rows + positives.sum()))

    def _bins(self, numbers: np.ndarray, held: np.ndarray) -> np.ndarray:
        """Ranges cut at both classes' quantiles, so that a narrow band of positives gets its own."""
        known = ~held & np.isfinite(numbers)
        classes = [numbers[known & rows] for rows in (self.label, ~self.label)]
        grid = np.linspace(0, 1, BINS_PER_CLASS + 1)
        edges = np.unique([np.quantile(values, grid) for values in classes if len(values)])
        return np.where(np.isnan(numbers), 0, 1 + edges.searchsorted(numbers))
