"""Amounts measured against the training rows' own, in each cell of type and direction."""

import numpy as np
from scipy import stats

from aml_pipeline.triage.alerts import Alerts
from aml_pipeline.triage.families import cells
from aml_pipeline.triage.families.base import Columns, FittedFamily, State

THRESHOLDS = np.array([0.2, 0.8, 0.95])
DECILES = np.arange(1, 10) / 10
PERCENTILES = np.arange(1, 100) / 100


def _fit_normalised(alerts: Alerts) -> State:
    return cells.fit_cells(alerts, lambda levels: np.array([levels.mean(), levels.std() or 1.0]))


def _normalised(state: State, alerts: Alerts) -> Columns:
    scores = cells.map_cells(state, alerts.transactions(), lambda levels, fit: (levels - fit[0]) / fit[1])
    return {
        "mean normalised amount": cells.means(state, alerts, "", scores)[""],
        "deviation of normalised amounts": cells.deviation(state, alerts, scores),
    }


def _fit_components(alerts: Alerts) -> State:
    state = cells.fit_levels(alerts)
    axes = np.linalg.svd(cells.standard_levels(state, alerts), full_matrices=False).Vh[:2]
    return state | {"axes": axes * np.where(axes.sum(axis=1, keepdims=True) < 0, -1, 1)}


def _components(state: State, alerts: Alerts) -> Columns:
    levels = cells.standard_levels(state, alerts)
    return {
        f"component {number} of the levels": (levels * axis).sum(axis=1)
        for number, axis in enumerate(state["axes"], start=1)
    }


def _thresholds(state: State, alerts: Alerts) -> Columns:
    band = cells.bands(state, alerts.transactions())
    return (
        cells.means(state, alerts, "share among the smallest 20%", band == 0)
        | cells.means(state, alerts, "share among the largest 20%", band >= 2)
        | cells.means(state, alerts, "share among the largest 5%", band == 3)
    )


def _histograms(state: State, alerts: Alerts) -> Columns:
    transactions, names, bins = alerts.transactions(), cells.cell_names(alerts), len(DECILES) + 1
    keys = (transactions.alert.astype(np.intp) * len(names) + transactions.cell) * bins
    counts = np.bincount(keys + cells.bands(state, transactions), minlength=len(alerts) * len(names) * bins)
    counts = counts.reshape(len(alerts), len(names), bins)
    shares = cells.ratio(counts, counts.sum(axis=2, keepdims=True))
    return {
        f"share in decile {band + 1} ({names[cell]})": shares[:, cell, band]
        for cell in state["cells"]
        for band in range(bins)
    }


def _fit_ranks(alerts: Alerts) -> State:
    def describe(levels: np.ndarray) -> np.ndarray:
        sample = cells.thinned(levels, 2000)
        power = np.clip(stats.yeojohnson_normmax(sample), -3, 3) if np.ptp(sample) else 1.0
        transformed = stats.yeojohnson(sample, power)
        return np.array(
            [power, transformed.mean(), transformed.std() or 1, *np.quantile(levels, PERCENTILES)]
        )

    return cells.fit_cells(alerts, describe)


def _ranks(state: State, alerts: Alerts) -> Columns:
    transactions = alerts.transactions()
    ranks = cells.map_cells(state, transactions, lambda levels, fit: np.searchsorted(fit[3:], levels) / 100)
    transformed = cells.map_cells(
        state, transactions, lambda levels, fit: (stats.yeojohnson(levels, fit[0]) - fit[1]) / fit[2]
    )
    return (
        cells.means(state, alerts, "mean rank of amounts", ranks)
        | {"deviation of the ranks of amounts": cells.deviation(state, alerts, ranks)}
        | cells.means(state, alerts, "mean Yeo-Johnson amount", transformed)
    )


NORMALISED = FittedFamily(_fit_normalised, _normalised)
COMPONENTS = FittedFamily(_fit_components, _components)
THRESHOLD_SHARES = FittedFamily(lambda alerts: cells.fit_bands(alerts, THRESHOLDS), _thresholds)
HISTOGRAMS = FittedFamily(lambda alerts: cells.fit_bands(alerts, DECILES), _histograms)
RANKS = FittedFamily(_fit_ranks, _ranks)
