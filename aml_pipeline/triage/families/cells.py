"""Working on transactions cell by cell, and summarising the results by alert."""

from collections.abc import Callable

import numpy as np

from aml_pipeline.triage.alerts import Alerts, Transactions
from aml_pipeline.triage.families.base import Columns, State

MIN_TRANSACTIONS = 20
"""A cell with fewer in the training rows has no fitted features."""
MOST_TRANSACTIONS = 50_000
"""Enough to fit a cell's distribution."""


def fit_cells(alerts: Alerts, describe: Callable[[np.ndarray], np.ndarray]) -> State:
    """`describe` turns a cell's levels into its parameters."""
    transactions = alerts.transactions()
    cells = np.flatnonzero(np.bincount(transactions.cell) >= MIN_TRANSACTIONS)
    samples = (thinned(transactions.level[transactions.cell == cell], MOST_TRANSACTIONS) for cell in cells)
    return {"cells": cells, "parameters": np.array([describe(levels.astype(float)) for levels in samples])}


def thinned(values: np.ndarray, most: int) -> np.ndarray:
    return (
        values if len(values) <= most else values[np.random.default_rng(0).integers(len(values), size=most)]
    )


def map_cells(
    state: State, transactions: Transactions, function: Callable[[np.ndarray, np.ndarray], np.ndarray]
) -> np.ndarray:
    """`function(levels, parameters)` for each transaction, and NaN in a cell that was not fitted."""
    values = np.full(len(transactions.level), np.nan)
    for cell, parameters in zip(state["cells"], state["parameters"], strict=True):
        rows = np.flatnonzero(transactions.cell == cell)
        values[rows] = function(transactions.level[rows].astype(float), parameters)
    return values


def fit_bands(alerts: Alerts, shares: np.ndarray) -> State:
    return fit_cells(alerts, lambda levels: np.quantile(levels, shares))


def bands(state: State, transactions: Transactions) -> np.ndarray:
    """How many of its cell's edges lie below each transaction; 0 in a cell that was not fitted."""
    found = map_cells(state, transactions, lambda levels, edges: np.searchsorted(edges, levels))
    return np.nan_to_num(found).astype(np.intp)


def cell_names(alerts: Alerts) -> list[str]:
    assert alerts.layout is not None
    return alerts.layout.finest_cells


def totals(alerts: Alerts, values: np.ndarray | None = None) -> np.ndarray:
    """The sum of the values, or the count, by alert and cell."""
    transactions, cells = alerts.transactions(), len(cell_names(alerts))
    keys = transactions.alert.astype(np.intp) * cells + transactions.cell
    return np.bincount(keys, values, len(alerts) * cells).reshape(len(alerts), cells)


def ratio(total: np.ndarray, count: np.ndarray) -> np.ndarray:
    return np.divide(total, count, out=np.full(total.shape, np.nan), where=count > 0)


def means(state: State, alerts: Alerts, label: str, values: np.ndarray) -> Columns:
    """Each alert's mean of the values over the fitted cells together, and in each."""
    cells, names = state["cells"], cell_names(alerts)
    sums, counts = totals(alerts, values)[:, cells], totals(alerts)[:, cells]
    by_cell = {f"{label} ({names[cell]})": ratio(sums[:, at], counts[:, at]) for at, cell in enumerate(cells)}
    return {label: ratio(sums.sum(axis=1), counts.sum(axis=1))} | by_cell


def deviation(state: State, alerts: Alerts, values: np.ndarray) -> np.ndarray:
    first, second = (means(state, alerts, "", powers)[""] for powers in (values, values**2))
    return np.sqrt(np.maximum(second - first**2, 0))


def fit_levels(alerts: Alerts) -> State:
    levels = np.ma.masked_invalid(_levels(alerts))
    spread = levels.std(axis=0).filled(0)
    return {"centre": levels.mean(axis=0).filled(0), "spread": np.where(spread > 0, spread, np.inf)}


def standard_levels(state: State, alerts: Alerts) -> np.ndarray:
    """Each alert's mean level in each cell, standardised. An empty cell is at the centre."""
    return np.nan_to_num((_levels(alerts) - state["centre"]) / state["spread"])


def _levels(alerts: Alerts) -> np.ndarray:
    return ratio(totals(alerts, alerts.transactions().level), totals(alerts))
