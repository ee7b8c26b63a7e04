"""From the store's tables to alerts in memory."""

from collections.abc import Iterable

import pandas as pd

from aml_pipeline.home import Home
from aml_pipeline.models.options import FitOptions
from aml_pipeline.planning.inventory import Inventory
from aml_pipeline.store.engine import Connection, bind
from aml_pipeline.store.sql import render
from aml_pipeline.triage.alerts import Alerts, Transactions
from aml_pipeline.triage.history import PERIODS, placed_query
from aml_pipeline.triage.layout import Layout
from aml_pipeline.triage.places import alert_settings
from aml_pipeline.triage.recipe import FITTED_HISTORY_FAMILIES


def fit_options(home: Home) -> FitOptions:
    compute = home.settings.compute
    return FitOptions(seed=compute.seed, threads=compute.threads, settings=home.settings.models)


def load_alerts(
    inventory: Inventory, connection: Connection, table: pd.DataFrame, families: Iterable[str]
) -> Alerts:
    """`table` holds rows of `alert_features`. Their transactions come along if the families read them."""
    stored = inventory.facts("labelled_alerts")["layout"]
    layout, variables = Layout(**stored) if stored else None, alert_settings(inventory.home).variables
    if layout is None or FITTED_HISTORY_FAMILIES.keys().isdisjoint(families):
        return Alerts(table, layout, variables)
    bind_history(inventory, connection, table, layout)
    placed = placed_query(layout, alert_settings(inventory.home))
    arrays = connection.execute(
        render("alerts/history/transactions", placed=placed, periods=PERIODS)
    ).fetchnumpy()
    transactions = Transactions(len(table), **arrays)
    return Alerts(table, layout, variables, lambda: transactions)


def bind_history(inventory: Inventory, connection: Connection, table: pd.DataFrame, layout: Layout) -> None:
    """Defines what `placed_query` reads, with each alert numbered by its position in the table.

    No step declares this read: an alert's `history_digest` stands for its transactions, so that those of
    other alerts make nothing stale.
    """
    bind(connection, "alert_history", [inventory.path("alert_history")])
    connection.register("alerts", table[["id", "date", "label"]].assign(number=range(len(table))))
    burst_size = alert_settings(inventory.home).burst_size
    survey = render("alerts/history/survey", burst_size=burst_size, whole_days=layout.whole_days)
    connection.execute(f"create or replace temporary table survey as {survey}")
