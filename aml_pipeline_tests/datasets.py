"""Small labelled tables for the tests of models and their evaluation."""

import numpy as np
import pandas as pd

from aml_pipeline.config.models import ModelSettings
from aml_pipeline.models.dataset import Dataset
from aml_pipeline.models.options import FitOptions

BANKS = ["Secret Bank", "Банк «Тайна»", "=1+1", "'; --", None]
HOSTILE = 'a "b", [c]:{d}<e>\n'
QUICK = FitOptions(settings=ModelSettings(rounds=30, epochs=3, blend_trials=20))


def labelled_rows(rows, seed=0, intercept=-5.5):
    """The label follows `amount`, `pace`, the hostile column and one bank; the rest is noise or empty."""
    random = np.random.default_rng(seed)
    drivers = random.normal(size=(3, rows))
    bank = random.choice(np.array(BANKS, dtype=object), rows)
    log_odds = intercept + 2 * drivers.sum(axis=0) + 2 * (bank == "Secret Bank")
    numbers = {
        "amount": np.exp(8 + 2 * drivers[0]),
        "pace": drivers[1],
        HOSTILE: drivers[2],
        "gappy": np.where(random.random(rows) < 0.7, np.nan, random.normal(size=rows)),
        **{f"noise_{number}": random.normal(size=rows) for number in range(3)},
        "constant": np.ones(rows),
        "empty": np.full(rows, np.nan),
    }
    features = pd.DataFrame(numbers, dtype=np.float32)
    features.insert(1, "bank", bank)
    features["no_text"] = None
    label = log_odds + random.logistic(size=rows) > 0
    return Dataset(features, label, np.ones(rows), dict.fromkeys(features, "base"))
