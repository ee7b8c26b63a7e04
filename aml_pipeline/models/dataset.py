"""Labelled rows, as every family reads them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd


def categorical_columns(features: pd.DataFrame) -> list[str]:
    return [name for name, kind in features.dtypes.items() if not pd.api.types.is_numeric_dtype(kind)]


@dataclass(frozen=True, eq=False)
class Dataset:
    features: pd.DataFrame
    """Numbers with NaN, and categories as text with nulls."""
    label: np.ndarray
    weight: np.ndarray
    """How many rows each stands for: 1/p where it was sampled with probability p."""
    families: Mapping[str, str]
    """The feature family of each column."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "label", np.asarray(self.label, dtype=bool))
        object.__setattr__(self, "weight", np.asarray(self.weight, dtype=np.float64))
        if not len(self.features) == len(self.label) == len(self.weight):
            raise ValueError("features, label and weight differ in length")

    def __len__(self) -> int:
        return len(self.label)

    @property
    def positives(self) -> int:
        return int(self.label.sum())

    @property
    def has_both_classes(self) -> bool:
        return 0 < self.positives < len(self)

    @property
    def imbalance(self) -> float:
        """Negatives per positive among these rows."""
        return (len(self) - self.positives) / self.positives

    @property
    def base_log_odds(self) -> float:
        """The log-odds of a positive among the rows that these stand for."""
        return float(np.log(self.weight[self.label].sum() / self.weight[~self.label].sum()))

    def subset(self, rows: np.ndarray) -> Self:
        """The rows of a mask, or at the given positions."""
        features = self.features.iloc[rows].reset_index(drop=True)
        return replace(self, features=features, label=self.label[rows], weight=self.weight[rows])

    def select(self, columns: Iterable[str]) -> Self:
        features = self.features[list(columns)]
        families = {name: family for name, family in self.families.items() if name in features}
        return replace(self, features=features, families=families)

    def concat(self, other: "Dataset") -> Self:
        return replace(
            self,
            features=pd.concat([self.features, other.features], ignore_index=True),
            label=np.concatenate([self.label, other.label]),
            weight=np.concatenate([self.weight, other.weight]),
        )
