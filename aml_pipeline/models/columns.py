"""Which columns a model is given."""

import hashlib

import numpy as np
import pandas as pd

from aml_pipeline.errors import Refusal
from aml_pipeline.models.dataset import Dataset
from aml_pipeline.models.encoding import Encoder
from aml_pipeline.models.options import FitOptions

BANK_VECTORS = ("sender_bank_embedding", "recipient_bank_embedding")
EMBEDDING_FAMILIES = (*BANK_VECTORS, "bank_embedding_product")
BANKS_PER_DIMENSION = 8
SCREENING_NEGATIVES = 15_000
SCREENING: dict[str, object] = {
    "learning_rate": 0.15,
    "num_leaves": 12,
    "max_bin": 31,
    "feature_fraction": 0.3,
    "lambda_l2": 10,
    "max_delta_step": 2,
    "min_data_in_leaf": 10,
}
_last_gains: dict[object, np.ndarray] = {}


def useful_columns(train: Dataset) -> list[str]:
    """The columns that vary, with no more embedding dimensions than the banks can fill.

    Two dimensions tell a dozen banks apart, and the rest would crowd other columns out of each
    tree's sample.
    """
    features = train.features
    embeddings = {
        family: [name for name in features if train.families.get(name) == family]
        for family in EMBEDDING_FAMILIES
    }
    banks = max((features[name].nunique() for end in BANK_VECTORS for name in embeddings[end][:1]), default=0)
    dimensions = max(2, banks // BANKS_PER_DIMENSION)
    surplus = {name for names in embeddings.values() for name in names[dimensions:]}
    useful = [name for name in features if name not in surplus and _varies(features[name])]
    if not useful:
        raise Refusal("No feature varies among the training rows. Map more columns, or add more rows.")
    return useful


def _varies(column: pd.Series) -> bool:
    # The first rows nearly always tell, and counting a whole column's values is slow.
    return column.head(100).nunique(dropna=False) > 1 or column.nunique(dropna=False) > 1


def strongest_columns(train: Dataset, count: int, options: FitOptions) -> list[str]:
    """The `count` columns that a small booster gains most from."""
    encoder = Encoder.fit(train.features, useful_columns(train))
    if len(encoder.columns) <= count:
        return encoder.columns
    draw = np.random.default_rng(options.seed).random(len(train))
    sample = train.subset(train.label | (draw < SCREENING_NEGATIVES / len(train)))
    gain = _gains(encoder.matrix(sample.features), sample.label, encoder.category_positions, options)
    return [encoder.columns[position] for position in np.argsort(-gain, kind="stable")[:count]]


def lightgbm_basics(options: FitOptions) -> dict[str, object]:
    """What makes a binary LightGBM fit quiet, and the same each time."""
    return {
        "objective": "binary",
        "feature_pre_filter": False,
        "deterministic": True,
        "force_col_wise": True,
        "verbosity": -1,
        "seed": options.seed,
        "num_threads": options.threads,
    }


def _gains(matrix: np.ndarray, label: np.ndarray, categorical: list[int], options: FitOptions) -> np.ndarray:
    """Three members screen the same rows, one after the other. So the last answer is kept."""
    import lightgbm

    parameters = SCREENING | lightgbm_basics(options)
    question = hashlib.sha256(matrix.tobytes("F") + label.tobytes()).digest(), str([categorical, parameters])
    if (gain := _last_gains.get(question)) is None:
        rows = lightgbm.Dataset(matrix, label, categorical_feature=categorical)
        gain = lightgbm.train(parameters, rows, 60).feature_importance("gain")
        _last_gains.clear()
        _last_gains[question] = gain
    return gain
