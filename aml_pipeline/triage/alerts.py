"""Alerts in memory: a row for each, and the transactions that the fitted families read."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Self

import numpy as np
import pandas as pd

from aml_pipeline.config.alerts import Variable
from aml_pipeline.triage.layout import Layout
from aml_pipeline.triage.naming import family_of, of_family
from aml_pipeline.triage.recipe import FAMILIES, FITTED_HISTORY_FAMILIES


@dataclass(frozen=True, eq=False)
class Transactions:
    """Those before the final burst, sorted by alert."""

    alerts: int
    alert: np.ndarray
    """The position of each one's alert."""
    cell: np.ndarray
    """Its position in `Layout.finest_cells`."""
    level: np.ndarray
    period: np.ndarray
    """How long before the alert it took place, from 0 for the last day."""

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.alert, minlength=self.alerts)

    @cached_property
    def starts(self) -> np.ndarray:
        return self.counts.cumsum() - self.counts

    def take(self, rows: np.ndarray) -> "Transactions":
        counts = self.counts[rows]
        picked = np.repeat(self.starts[rows] - (counts.cumsum() - counts), counts) + np.arange(counts.sum())
        alert = np.repeat(np.arange(len(rows), dtype=np.int32), counts)
        return Transactions(len(rows), alert, self.cell[picked], self.level[picked], self.period[picked])


def _no_history() -> Transactions:
    raise LookupError("these alerts were loaded without their transactions")


@dataclass(frozen=True, eq=False)
class Alerts:
    table: pd.DataFrame
    """`label`, `date`, `customer`, and the features that need no fitting."""
    layout: Layout | None = None
    variables: Mapping[str, Variable] = field(default_factory=dict)
    transactions: Callable[[], Transactions] = _no_history
    """A function, since a subset's transactions are costly to pick and most families need none."""

    def __len__(self) -> int:
        return len(self.table)

    @property
    def label(self) -> np.ndarray:
        return self.table["label"].to_numpy(dtype=bool)

    def take(self, rows: np.ndarray) -> Self:
        return replace(
            self,
            table=self.table.iloc[rows].reset_index(drop=True),
            transactions=cache(lambda: self.transactions().take(rows)),
        )

    def columns(self, *families: str) -> list[str]:
        return of_family(self.table.columns, *families)

    @property
    def families(self) -> list[str]:
        """The families that these alerts can feed."""
        found = set(map(family_of, self.table.columns))
        if self.layout:
            found |= set(FITTED_HISTORY_FAMILIES)
        if self.variables:
            found.add("variables")
        if self.table[self.columns("numbers")].isna().to_numpy().any():
            found.add("imputed")
        return [name for name in FAMILIES if name in found]
