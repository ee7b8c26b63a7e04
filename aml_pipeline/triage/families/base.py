"""What a fitted family is: a function that learns a state, and one that applies it row by row."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from aml_pipeline.triage.alerts import Alerts

State = dict[str, np.ndarray]
"""Plain arrays, which are saved without pickle. Categories and words are in them only as digests."""
Columns = dict[str, np.ndarray]
"""Features by their labels."""


class FittedFamily(NamedTuple):
    fit: Callable[[Alerts], State]
    apply: Callable[[State, Alerts], Columns]
    reads_labels: bool = False
    """Such a family is cross-fitted, so that no training row's feature knows its own label."""
