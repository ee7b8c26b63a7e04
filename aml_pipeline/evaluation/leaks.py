"""Finding raw columns that all but give the label."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from aml_pipeline.evaluation.metrics import pr_auc

LEAK_PRECISION = 0.8
"""How far from the base rate to 1 a column's average precision must get to be a leak."""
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


def find_leaks(raw: pd.DataFrame, label: ArrayLike, weight: ArrayLike) -> list[Leak]:
    """The leaking columns, worst first, each with the simplest account of its leak."""
    label, weight = np.asarray(label, dtype=bool), np.asarray(weight, dtype=np.float64)
    if min(label.sum(), (~label).sum()) < MIN_POSITIVES:
        return []
    base_rate = np.average(label, weights=weight)
    limit = base_rate + LEAK_PRECISION * (1 - base_rate)
    leaks = []
    for name, precisions in column_precisions(raw, label, weight).iterrows():
        kinds = precisions[precisions >= limit]
        if len(kinds):
            leaks.append(Leak(name, kinds.index[0], float(kinds.iloc[0])))
    return sorted(leaks, key=lambda leak: -leak.average_precision)


def column_precisions(raw: pd.DataFrame, label: np.ndarray, weight: np.ndarray) -> pd.DataFrame:
    """Cross-validated average precision of each column (a row) by each kind of reading, simplest first."""
    fold = np.empty(len(label), dtype=int)
    shuffled = np.random.default_rng(0).permutation(len(label))
    fold[shuffled[np.argsort(label[shuffled], kind="stable")]] = np.arange(len(label)) % FOLDS
    audit = _Audit(label, weight, [fold == number for number in range(FOLDS)])
    return pd.DataFrame([audit.precisions(column) for _, column in raw.items()], index=raw.columns)


@dataclass(frozen=True)
class _Audit:
    label: np.ndarray
    weight: np.ndarray
    folds: list[np.ndarray]

    def precisions(self, column: pd.Series) -> dict[Kind, float]:
        missing = column.isna().to_numpy()
        codes = pd.factorize(column)[0] + 1
        readings = [[self._rates(codes, held) for held in self.folds]]
        if pd.api.types.is_numeric_dtype(column):
            numbers = column.to_numpy(np.float64, na_value=np.nan)
            readings.append([self._rates(self._bins(numbers, held), held) for held in self.folds])
        return {
            "nulls": self._precision([self._rates(missing.astype(int), held) for held in self.folds]),
            "one value": self._precision([self._best_value(codes, held) for held in self.folds]),
            "values": max(map(self._precision, readings)),
        }

    def _precision(self, predictions: list[np.ndarray]) -> float:
        score = np.empty(len(self.label))
        for held, prediction in zip(self.folds, predictions, strict=True):
            score[held] = prediction
        return pr_auc(self.label, score, self.weight) or 0.0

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
