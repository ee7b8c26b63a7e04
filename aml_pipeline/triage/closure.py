"""How many false alerts can be closed unread while keeping a given share of the true ones."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from aml_pipeline.triage.validation import OutOfFold

TARGETS = (0.9, 0.95, 0.99)


def threshold(label: np.ndarray, score: np.ndarray, target: float) -> float:
    """The highest score that a new true alert reaches with the target's probability.

    With too few true alerts to promise that, it is 0, and nothing is closed.
    """
    positives = np.sort(score[label])
    place = int(round((1 - target) * (len(positives) + 1), 9))
    return float(positives[place - 1]) if place else 0.0


def closure_on_held_out(training: OutOfFold, label: np.ndarray, score: np.ndarray) -> pd.DataFrame:
    """Thresholds from the training folds, and what they do to other alerts."""
    return _table(training, label, lambda target: score < threshold(training.label, training.score, target))


def closure_across_folds(judged: OutOfFold) -> pd.DataFrame:
    """Each fold is cut at the threshold of the other folds."""

    def closed(target: float) -> np.ndarray:
        others = (judged.fold != fold for fold in range(judged.fold.max() + 1))
        cuts = np.array([threshold(judged.label[rows], judged.score[rows], target) for rows in others])
        return judged.score < cuts[judged.fold]

    return _table(judged, judged.label, closed)


def _table(training: OutOfFold, label: np.ndarray, closed_at: Callable[[float], np.ndarray]) -> pd.DataFrame:
    rows = []
    for target in TARGETS:
        closed = closed_at(target)
        row = {"target": target, "threshold": threshold(training.label, training.score, target)}
        rows.append(row | _share("recall", ~closed[label]) | _share("closed", closed[~label]))
    return pd.DataFrame(rows)


def _share(name: str, outcomes: np.ndarray) -> dict[str, float]:
    """With its exact 95% interval."""
    low, high = binomtest(int(outcomes.sum()), len(outcomes)).proportion_ci()
    return {name: float(outcomes.mean()), f"{name}_low": low, f"{name}_high": high}


def closure_in_words(closure: pd.DataFrame) -> pd.DataFrame:
    def with_interval(name: str) -> list[str]:
        columns = closure[[name, f"{name}_low", f"{name}_high"]].itertuples(index=False)
        return [f"{share:.1%} ({low:.1%} to {high:.1%})" for share, low, high in columns]

    words = {"true alerts to keep": [f"{target:.0%}" for target in closure["target"]]}
    if "threshold" in closure:
        words["close below"] = [f"{cut:.4f}" for cut in closure["threshold"]]
    shares = {"true alerts kept": with_interval("recall"), "false alerts closed": with_interval("closed")}
    return pd.DataFrame(words | shares)
