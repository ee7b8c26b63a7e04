"""The peer: Snap ML's Graph Feature Preprocessor, and LightGBM on its features."""

from dataclasses import dataclass

import lightgbm
import numpy as np
import pandas as pd
from snapml import GraphFeaturePreprocessor

DAY = 86_400
SENDER_PAYMENTS = 31
"""The column of `graph_features` with the number of the sender's payments in 30 days."""
BOOSTER = {
    "learning_rate": 0.04,
    "num_leaves": 16,
    "feature_fraction": 0.4,
    "lambda_l2": 5,
    "verbose": -1,
    "num_threads": 1,
}


@dataclass(frozen=True)
class Tuning:
    """What the preprocessor needs set for each data set, to finish at all on one with a hub."""

    pattern_days: int
    batch_rows: int | None
    """None takes a day at a time, for data without times."""


def graph_features(rows: pd.DataFrame, tuning: Tuning, threads: int = 1) -> np.ndarray:
    """For rows in time order."""
    accounts = pd.factorize(pd.concat([rows["sender"], rows["recipient"]]))[0].reshape(2, -1)
    seconds = (rows["occurred_at"] - rows["occurred_at"].min()).dt.total_seconds().to_numpy()
    edges = np.column_stack([np.arange(len(rows)), *accounts, seconds, rows["amount"]])
    days = {"fan": 7, "degree": 7, "scatter-gather": tuning.pattern_days, "temp-cycle": tuning.pattern_days}
    settings = {"num_threads": threads, "time_window": 30 * DAY, "lc-cycle": False}
    settings |= {"vertex_stats": True, "vertex_stats_tw": 30 * DAY, "vertex_stats_cols": [4]}
    for pattern, window in days.items():
        settings |= {pattern: True, f"{pattern}_tw": window * DAY, f"{pattern}_bins": [2, 3, 5, 8, 13]}
    preprocessor = GraphFeaturePreprocessor()
    preprocessor.set_params(settings)
    batch = np.arange(len(rows)) // tuning.batch_rows if tuning.batch_rows else seconds // DAY
    batches = np.split(edges, np.flatnonzero(np.diff(batch)) + 1)
    return np.vstack(
        [
            preprocessor.transform(part)[:, edges.shape[1] :].clip(-1e38, 1e38).astype(np.float32)
            for part in batches
        ]
    )


def peer_matrix(rows: pd.DataFrame, categorical: list[str], tuning: Tuning) -> pd.DataFrame:
    when = rows["occurred_at"].dt
    plain = (
        rows[categorical]
        .astype("category")
        .assign(hour=when.hour, weekday=when.weekday, amount=rows["amount"])
    )
    return plain.join(pd.DataFrame(graph_features(rows, tuning)).add_prefix("graph_"))


def walk_forward(matrix: pd.DataFrame, rows: pd.DataFrame, months: list[str], delay_days: int) -> pd.Series:
    """Each month's scores by a model of the labels that were due before it."""
    random, scores = np.random.default_rng(0), pd.Series(np.nan, rows.index)
    for month in months:
        due = rows["occurred_at"] < pd.Timestamp(month) - pd.Timedelta(days=delay_days)
        positives, negatives = np.flatnonzero(due & rows["label"]), np.flatnonzero(due & ~rows["label"])
        kept = min(len(negatives), max(15_000, 50 * len(positives)))
        sample = np.concatenate([positives, random.choice(negatives, kept, replace=False)])
        data = lightgbm.Dataset(matrix.iloc[sample], rows["label"].iloc[sample])
        booster = lightgbm.train(BOOSTER | {"objective": "binary", "seed": 0}, data, 300)
        scored = rows["month"] == month
        # Undoes the sampling, so that the months' scores can be pooled.
        scores[scored] = booster.predict(matrix[scored], raw_score=True, num_threads=1) + np.log(
            kept / len(negatives)
        )
    return scores
