"""Platt calibration: from a margin to log-odds at the true base rate."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

MIN_SLOPE = 1e-3
"""Per standard deviation. A useless member comes out all but flat, and is never turned upside down."""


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
            value = (share * (np.logaddexp(0, log_odds) - target * log_odds)).sum()
            return value, np.array([(error * standard).sum(), error.sum()])

        start = [MIN_SLOPE, logit(np.average(target, weights=weight))]
        slope, intercept = minimize(loss, start, jac=True, bounds=[(MIN_SLOPE, None), (None, None)]).x
        return cls(float(slope / spread), float(intercept - slope * centre / spread))

    def log_odds(self, margin: np.ndarray) -> np.ndarray:
        return self.slope * margin + self.intercept
