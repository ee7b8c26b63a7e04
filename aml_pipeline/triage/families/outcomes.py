"""History families that learn from labels: nearest alerts, density ratios and a model of transactions."""

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from aml_pipeline.models.dataset import Dataset
from aml_pipeline.models.options import FitOptions
from aml_pipeline.models.registry import family
from aml_pipeline.triage.alerts import Alerts
from aml_pipeline.triage.families import cells
from aml_pipeline.triage.families.base import Columns, FittedFamily, State
from aml_pipeline.triage.history import PERIODS

NEIGHBOURS = (50, 200, 500)
ALERTS_PER_BATCH = 256
BANDS = 20
BAND_EDGES = np.arange(1, BANDS) / BANDS
PRIOR_TRANSACTIONS = 10
"""Added to each band in each class, so that a thin band's ratio stays near 1."""
NESTED_SAMPLE = 60_000
SCORE_QUANTILES = {"lowest": 0, "10%": 0.1, "25%": 0.25, "median": 0.5, "75%": 0.75, "90%": 0.9, "highest": 1}


def _fit_neighbours(alerts: Alerts) -> State:
    state = cells.fit_levels(alerts)
    return state | {"points": cells.standard_levels(state, alerts), "label": alerts.label}


def _neighbours(state: State, alerts: Alerts) -> Columns:
    levels, label = cells.standard_levels(state, alerts), state["label"]
    rates = np.empty((len(NEIGHBOURS), len(alerts)))
    last = [min(count, len(label)) - 1 for count in NEIGHBOURS]
    for start in range(0, len(alerts), ALERTS_PER_BATCH):
        batch = slice(start, start + ALERTS_PER_BATCH)
        distances = cdist(levels[batch], state["points"], "sqeuclidean").astype(np.float32)
        for at, radius in enumerate(np.sort(distances)[:, last].T):
            # All alerts at the radius count, so that the order of the training rows breaks no tie.
            near = distances <= radius[:, None]
            rates[at, batch] = np.count_nonzero(near[:, label], axis=1) / np.count_nonzero(near, axis=1)
    return {f"rate among the {count} nearest alerts": rates[at] for at, count in enumerate(NEIGHBOURS)}


def fit_density(alerts: Alerts) -> State:
    """`log_ratios` has, by cell and band, the log of its share among positives over that among negatives."""
    state, transactions = cells.fit_bands(alerts, BAND_EDGES), alerts.transactions()
    shape = (2, len(cells.cell_names(alerts)), BANDS)
    keys = (alerts.label[transactions.alert], transactions.cell, cells.bands(state, transactions))
    counts = np.bincount(np.ravel_multi_index(keys, shape), minlength=np.prod(shape)).reshape(shape)
    smoothed = counts + PRIOR_TRANSACTIONS
    negative, positive = smoothed / smoothed.sum(axis=2, keepdims=True)
    return state | {"log_ratios": np.log(positive / negative)}


def _density(state: State, alerts: Alerts) -> Columns:
    transactions = alerts.transactions()
    ratios = state["log_ratios"][transactions.cell, cells.bands(state, transactions)]
    return cells.means(state, alerts, "mean log density ratio", ratios)


def _fit_nested(alerts: Alerts) -> State:
    """XGBoost on single transactions, which have their alert's label.

    Its inputs take few values, so it is kept as a table of its score for each of them.
    """
    state, transactions = cells.fit_bands(alerts, BAND_EDGES), alerts.transactions()
    shape = (len(cells.cell_names(alerts)), BANDS, len(PERIODS) + 1)
    cell, band, period = np.indices(shape).reshape(3, -1)
    inputs = pd.DataFrame({"kind": cell // 2, "incoming": cell % 2, "band": band, "period": period})
    picked = cells.thinned(np.arange(len(transactions.alert)), NESTED_SAMPLE)
    keys = (transactions.cell[picked], cells.bands(state, transactions)[picked], transactions.period[picked])
    features = inputs.iloc[np.ravel_multi_index(keys, shape)]
    sample = Dataset(features, alerts.label[transactions.alert[picked]], np.ones(len(picked)), {})
    if not sample.has_both_classes or len(features.drop_duplicates()) < 2:
        return state | {"scores": np.zeros(shape)}
    options = FitOptions(rounds=30, overrides={"eta": 0.15, "max_depth": 4, "colsample_bytree": 1})
    margins = family("xgboost").fit(sample, None, options).margin(inputs)
    return state | {"scores": (margins - sample.base_log_odds).reshape(shape)}


def _nested(state: State, alerts: Alerts) -> Columns:
    transactions = alerts.transactions()
    distinct, order = np.unique(state["scores"], return_inverse=True)
    keys = (transactions.cell, cells.bands(state, transactions), transactions.period)
    ranks = order.reshape(state["scores"].shape)[keys]
    # One sort of whole numbers puts each alert's scores in order.
    scores = distinct[np.sort(transactions.alert.astype(np.int64) * len(distinct) + ranks) % len(distinct)]
    counts = transactions.counts
    first, second = (
        cells.ratio(np.bincount(transactions.alert, scores**p, len(alerts)), counts) for p in (1, 2)
    )
    columns = {
        "mean transaction score": first,
        "deviation of transaction scores": np.sqrt(np.maximum(second - first**2, 0)),
    }
    padded = np.append(scores, np.nan)
    for word, share in SCORE_QUANTILES.items():
        at = transactions.starts + np.round(share * (counts - 1)).astype(int)
        columns[f"{word} transaction score"] = padded[np.where(counts > 0, at, -1)]
    return columns


NEAREST = FittedFamily(_fit_neighbours, _neighbours, reads_labels=True)
DENSITY = FittedFamily(fit_density, _density, reads_labels=True)
NESTED = FittedFamily(_fit_nested, _nested, reads_labels=True)
