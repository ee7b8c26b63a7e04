"""Numbers on a common scale and without gaps, for the networks and the linear baseline."""

from dataclasses import dataclass
from typing import Self

import numpy as np

KNOTS_PER_CLASS = 24
STANDARD_DEVIATIONS = 10.0


@dataclass(frozen=True)
class Scaler:
    """A rising, piecewise linear map of each column, flat beyond its ends. A missing number becomes 0."""

    knots: list[list[float]]
    levels: list[list[float]]

    @classmethod
    def standard(cls, numbers: np.ndarray) -> Self:
        """Mean 0 and deviation 1."""
        knots = []
        for column in numbers.T:
            known = _known(column)
            reach = STANDARD_DEVIATIONS * (known.std() or 1.0)
            knots.append([float(known.mean() - reach), float(known.mean() + reach)])
        return cls(knots, [[-STANDARD_DEVIATIONS, STANDARD_DEVIATIONS]] * len(knots))

    @classmethod
    def by_rank(cls, numbers: np.ndarray, label: np.ndarray) -> Self:
        """Ranks in which both classes count alike: plain ranks squeeze rare positives into one tail."""
        grid = np.linspace(0, 1, KNOTS_PER_CLASS)
        knots, levels = [], []
        for column in numbers.T:
            classes = [np.sort(_known(column[rows])) for rows in (label, ~label)]
            at = np.unique([values[(grid * (len(values) - 1)).round().astype(int)] for values in classes])
            rank = sum(
                (values.searchsorted(at, "left") + values.searchsorted(at, "right")) / (4 * len(values))
                for values in classes
            )
            knots.append(at.tolist())
            levels.append(np.multiply(rank - 0.5, 12**0.5).tolist())
        return cls(knots, levels)

    def transform(self, numbers: np.ndarray) -> np.ndarray:
        scaled = np.empty_like(numbers)
        for position, (knots, levels) in enumerate(zip(self.knots, self.levels, strict=True)):
            scaled[:, position] = np.interp(numbers[:, position], knots, levels)
        scaled[np.isnan(numbers)] = 0
        return scaled


def _known(column: np.ndarray) -> np.ndarray:
    known = column[~np.isnan(column)].astype(np.float64)
    return known if len(known) else np.zeros(1)
