"""From a table of features to a matrix, without keeping the text of any category."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from aml_pipeline.models.dataset import categorical_columns

MIN_ROWS_PER_CATEGORY = 3
"""Rarer categories share code 0 with unseen ones, so that a model has learnt what that code means."""
LARGEST_NUMBER = 1e30
DIGEST_PREFIX = "blake2b:"


def digest(category: object) -> str:
    """What a saved model holds in place of a category. A digest may stand in for its text in a row."""
    text = str(category)
    if text.startswith(DIGEST_PREFIX):
        return text
    return DIGEST_PREFIX + hashlib.blake2b(text.encode(), digest_size=8).hexdigest()


def factorize(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Each row's position in a list of digests, and that list. Null is a category too, at position -1."""
    positions, categories = pd.factorize(column)
    return positions, [*map(digest, categories), DIGEST_PREFIX]


@dataclass(frozen=True)
class Encoder:
    """The numeric columns first, then a code for each categorical one."""

    numeric: list[str]
    categories: dict[str, list[str]]
    """The digests of each column's categories, commonest first. Their codes count from 1."""

    @classmethod
    def fit(cls, features: pd.DataFrame, columns: Sequence[str]) -> Self:
        categorical = set(categorical_columns(features))
        return cls(
            numeric=[name for name in columns if name not in categorical],
            categories={name: _common_categories(features[name]) for name in columns if name in categorical},
        )

    @property
    def columns(self) -> list[str]:
        return [*self.numeric, *self.categories]

    @property
    def cardinalities(self) -> list[int]:
        return [len(known) + 1 for known in self.categories.values()]

    @property
    def category_positions(self) -> list[int]:
        return list(range(len(self.numeric), len(self.columns)))

    def matrix(self, features: pd.DataFrame) -> np.ndarray:
        matrix = np.empty((len(features), len(self.columns)), dtype=np.float32, order="F")
        numbers = features[self.numeric].to_numpy(dtype=np.float32, na_value=np.nan)
        np.clip(numbers, -LARGEST_NUMBER, LARGEST_NUMBER, out=matrix[:, : len(self.numeric)])
        for position, (name, known) in enumerate(self.categories.items(), start=len(self.numeric)):
            rows, digests = factorize(features[name])
            matrix[:, position] = (pd.Index(known, dtype=object).get_indexer(digests) + 1)[rows]
        return matrix


def commonest_category(column: pd.Series) -> str:
    return _category_counts(column).index[0]


def _common_categories(column: pd.Series) -> list[str]:
    counts = _category_counts(column)
    return counts.index[counts >= MIN_ROWS_PER_CATEGORY].tolist()


def _category_counts(column: pd.Series) -> pd.Series:
    rows, digests = factorize(column)
    counts = (
        pd.Series(np.bincount(rows % len(digests), minlength=len(digests))).groupby(np.array(digests)).sum()
    )
    return counts.sort_values(ascending=False, kind="stable")
