"""Synthetic true alerts from CTGAN, an optional extra."""

from importlib.util import find_spec

import numpy as np
import pandas as pd

MOST_DISCRETE_VALUES = 12
FEWEST_POSITIVES = 20


def why_no_ctgan(epochs: int, positives: int) -> str | None:
    if not epochs:
        return "ctgan_epochs in [alerts.study] is 0"
    if find_spec("ctgan") is None:
        return "the ctgan extra is not installed"
    return f"it needs {FEWEST_POSITIVES} true alerts to learn from" if positives < FEWEST_POSITIVES else None


def synthesise(positives: np.ndarray, count: int, epochs: int, seed: int) -> np.ndarray:
    """`count` rows like these, within their range."""
    from ctgan import CTGAN

    table = pd.DataFrame(positives).rename(columns=str)
    discrete = [name for name, column in table.items() if column.nunique() <= MOST_DISCRETE_VALUES]
    generator = CTGAN(epochs=epochs, enable_gpu=False)
    generator.set_random_state(seed)
    generator.fit(table, discrete)
    return generator.sample(count).to_numpy(dtype=float).clip(positives.min(axis=0), positives.max(axis=0))
