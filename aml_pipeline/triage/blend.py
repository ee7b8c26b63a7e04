"""The rank average, frozen at the out-of-fold margins so that it needs no other alert to rank one."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit

from aml_pipeline.models.calibration import Platt
from aml_pipeline.triage.recipe import LEADER

KNOTS = 1001
FAR = 100.0
"""The ranks 0 and 1 lie this far beyond the margins seen, so that more extreme alerts keep their order."""


@dataclass(frozen=True)
class Blend:
    curves: Mapping[str, tuple[list[float], list[float]]]
    """Each member's margins, and their ranks."""
    platt: Platt

    @classmethod
    def fit(cls, margins: Mapping[str, np.ndarray], label: np.ndarray) -> Self:
        curves = {name: _curve(values) for name, values in margins.items()}
        average = cls(curves, Platt(1.0, 0.0))._average(margins)
        return cls(curves, Platt.fit(average, label, np.ones(len(label))))

    def probability(self, margins: Mapping[str, np.ndarray]) -> np.ndarray:
        return expit(self.platt.log_odds(self._average(margins)))

    def _average(self, margins: Mapping[str, np.ndarray]) -> np.ndarray:
        """The mean rank as the leader's margin of that rank, since log-odds are not linear in ranks."""
        rank = sum(np.interp(margins[name], *curve) for name, curve in self.curves.items()) / len(self.curves)
        leader_margins, leader_ranks = self.curves[LEADER]
        return np.asarray(np.interp(rank, leader_ranks, leader_margins))


def _curve(margins: np.ndarray) -> tuple[list[float], list[float]]:
    ordered = np.sort(margins)
    knots = np.unique(np.quantile(ordered, np.linspace(0, 1, KNOTS), method="nearest"))
    ranks = (ordered.searchsorted(knots, "left") + ordered.searchsorted(knots, "right")) / (2 * len(ordered))
    return [float(knots[0] - FAR), *knots.tolist(), float(knots[-1] + FAR)], [0.0, *ranks.tolist(), 1.0]
