"""Measures scores on the whole test part, with intervals."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np
import pandas as pd

from aml_pipeline.evaluation.bootstrap import Bootstrap, Interval
from aml_pipeline.evaluation.metrics import budget_curve, pr_auc, roc_auc

RESAMPLES = 1000
FEWEST_WEEKS = 6
"""With fewer, many resamples hold one or two weeks, and their interval says nothing."""


class Judge:
    """Knows each score by its key. All are measured on the same resamples, so that any two can be paired."""

    def __init__(
        self, rows: pd.DataFrame, scores: Mapping[str, np.ndarray], by_party: bool, seed: int
    ) -> None:
        self._rows, self._scores = rows, scores
        self.is_known = rows["label"].notna().to_numpy()
        known = rows[self.is_known]
        self.label = known["label"].to_numpy(bool)
        self.scores = {key: score[self.is_known] for key, score in scores.items()}
        units: dict[str, pd.Series | None] = {"rows": None}
        if by_party:
            units["parties"] = known["party"]
        if not by_party or known["report_week"].nunique() >= FEWEST_WEEKS:
            units["weeks"] = known["report_week"]
        self._bootstraps = {
            unit: Bootstrap(self.label, self.scores, groups=groups, resamples=RESAMPLES, seed=seed)
            for unit, groups in units.items()
        }

    def areas(self, key: str) -> dict[str, float | None]:
        """PR-AUC within the widest of its intervals, and ROC-AUC."""
        return {
            "pr_auc": pr_auc(self.label, self.scores[key]),
            **_ends("pr_auc", _widest(self._intervals(key))),
            "roc_auc": roc_auc(self.label, self.scores[key]),
        }

    def recalls(self, key: str) -> pd.DataFrame:
        # Rows without a label still take up places in their day.
        return budget_curve(self._rows["label"].fillna(False), self._scores[key], self._rows["day"])

    def intervals(self, key: str, baseline: str | None = None) -> dict[str, float | None]:
        """The ends by each unit of resampling: of PR-AUC, or of its lead over `baseline`."""
        found = self._intervals(key, baseline)
        return {name: end for unit, spread in found.items() for name, end in _ends(unit, spread).items()}

    def gap(self, key: str, baseline: str) -> dict[str, Any]:
        """A gap is real only if it survives every way of resampling."""
        spread = _widest(self._intervals(key, baseline))
        if spread is None:
            return {"gap": None, **_ends("gap", None), "verdict": None}
        verdict = "not separable"
        if spread.excludes_zero:
            verdict = "better" if spread.low > 0 else "worse"
        elif np.array_equal(self._scores[key], self._scores[baseline]):
            verdict = "same scores"
        return {"gap": spread.estimate, **_ends("gap", spread), "verdict": verdict}

    def _intervals(self, key: str, baseline: str | None = None) -> dict[str, Interval | None]:
        return {
            unit: draws.difference(key, baseline) if baseline else draws.interval(key)
            for unit, draws in self._bootstraps.items()
        }


def _widest(intervals: Mapping[str, Interval | None]) -> Interval | None:
    found = [spread for spread in intervals.values() if spread]
    if not found:
        return None
    return Interval(found[0].estimate, min(each.low for each in found), max(each.high for each in found))


def _ends(name: str, spread: Interval | None) -> dict[str, float | None]:
    return {f"{name}_{end}": asdict(spread)[end] if spread else None for end in ("low", "high")}
