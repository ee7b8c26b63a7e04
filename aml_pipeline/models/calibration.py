"""Platt calibration: from a margin to log-odds at the true base rate."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import brentq, minimize
from scipy.special import expit, logit

MIN_SLOPE = 1e-3
"""Per standard deviation. A useless member comes out all but flat, and is never turned upside down."""

EVIDENCE_NATS = 30.0
"""The gain in log-likelihood at which a cautious calibration goes half way. Positives come in clusters,
so it is far more than chance would give among independent rows."""
MOST_EXCESS = 1.2
"""The factor by which a cautious calibration's summed probabilities may miss the positives."""


def log_loss(log_odds: np.ndarray, target: np.ndarray, weight: np.ndarray) -> float:
    """Summed over the rows, in nats."""
    return float((weight * (np.logaddexp(0, log_odds) - target * log_odds)).sum())


@dataclass(frozen=True)
class Platt:
    slope: float
    intercept: float

    @classmethod
    def fit(cls, margin: np.ndarray, label: np.ndarray, weight: np.ndarray) -> Self:
        """Platt's softened targets keep the slope finite where the classes are perfectly apart."""
        positives, negatives = weight[label].sum(), weight[~label].sum()
        target = np.where(label, (positives + 1) / (positives + 2), 1 / (negatives + 2))
        centre, spread = margin.mean(), margin.std() or 1.0
        standard = (margin - centre) / spread
        share = weight / (weight * target).sum()

        def loss(line: np.ndarray) -> tuple[float, np.ndarray]:
            log_odds = line[0] * standard + line[1]
            error = share * (expit(log_odds) - target)
            return log_loss(log_odds, target, share), np.array([(error * standard).sum(), error.sum()])

        start = [MIN_SLOPE, logit(np.average(target, weights=weight))]
        slope, intercept = minimize(loss, start, jac=True, bounds=[(MIN_SLOPE, None), (None, None)]).x
        return cls(float(slope / spread), float(intercept - slope * centre / spread))

    @classmethod
    def fit_cautiously(cls, margin: np.ndarray, label: np.ndarray, weight: np.ndarray) -> Self:
        """Moves from the margin as it is towards Platt's line, as far as the evidence warrants.

        Most margins are log-odds at the true base rate already. A line through a few dozen positives
        swings from month to month by more than they are wrong.
        """
        full = cls.fit(margin, label, weight)
        gain = max(0.0, log_loss(margin, label, weight) - log_loss(full.log_odds(margin), label, weight))
        trust = gain / (gain + EVIDENCE_NATS)
        line = cls(1 + trust * (full.slope - 1), trust * full.intercept)
        log_odds, positives = line.log_odds(margin), weight[label].sum()

        def expected(shift: float) -> float:
            return (weight * expit(log_odds + shift)).sum()

        allowed = np.clip(expected(0), positives / MOST_EXCESS, positives * MOST_EXCESS)
        if allowed == expected(0):
            return line
        reach = np.abs(log_odds).max() + 50
        return cls(
            line.slope, line.intercept + brentq(lambda shift: expected(shift) - allowed, -reach, reach)
        )

    def log_odds(self, margin: np.ndarray) -> np.ndarray:
        return self.slope * margin + self.intercept
