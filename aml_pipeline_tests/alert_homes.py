"""Small tables of alerts, and homes that run them without Dagster."""

import numpy as np
import pandas as pd

from aml_pipeline.planning.execution import materialise
from aml_pipeline.planning.inventory import Inventory
from aml_pipeline.planning.task import Orchestration
from aml_pipeline.store.engine import connect
from aml_pipeline.triage.loading import load_alerts
from aml_pipeline.triage.recipe import FAMILIES
from aml_pipeline.triage.steps import alert_steps
from aml_pipeline_tests.homes import make_home

COLUMNS = {"id": "id", "date": "raised", "label": "escalated", "text": ["notes"]}
HISTORY_COLUMNS = {
    "alert_id": "id",
    "occurred_at": "at",
    "direction": "way",
    "type": "kind",
    "amount": "amount",
}
VARIABLES = {"income rank": {"function": "rank", "column": "income", "descending": True, "within": "region"}}


def alert_rows(count=240, unlabelled=40, seed=0):
    """True alerts have more refunds, and a word of their own in the notes."""
    random = np.random.default_rng(seed)
    true = random.random(count) < 0.3
    income = random.lognormal(10, 0.5, count).round(2)
    return pd.DataFrame(
        {
            "id": [f"A{number:04d}" for number in range(count)],
            "raised": pd.Timestamp("2025-01-01") + pd.to_timedelta(random.integers(200, size=count), "D"),
            "escalated": np.where(np.arange(count) < count - unlabelled, true.astype(int).astype(str), ""),
            "refunds": random.poisson(1 + 4 * true),
            "income": np.where(random.random(count) < 0.1, np.nan, income),
            "region": random.choice(["Northmark", "Southmark"], count),
            "pep": random.choice(["Y", "N"], count),
            "notes": np.where(
                true & (random.random(count) < 0.7), "обналичивание overpaid", "address changed"
            ),
        }
    )


def history_rows(alerts, each=30, seed=0):
    random = np.random.default_rng(seed)
    rows = alerts.loc[alerts.index.repeat(each)]
    return pd.DataFrame(
        {
            "id": rows["id"].to_numpy(),
            "at": rows["raised"].to_numpy() - random.integers(1, 180 * 86_400, len(rows)).astype("m8[s]"),
            "way": random.choice(["in", "out"], len(rows)),
            "kind": random.choice(["card", "cash"], len(rows)),
            "amount": random.lognormal(5, 1, len(rows)).round(2),
        }
    )


def alert_home(folder, alerts, history=None, *, columns=COLUMNS, tables=None, **settings):
    folder.mkdir(parents=True, exist_ok=True)
    alerts.to_csv(folder / "alerts.csv", index=False)
    settings |= {"table": "alerts.csv", "columns": columns}
    if history is not None:
        history.to_csv(folder / "history.csv", index=False)
        settings = {"history": "history.csv", "history_columns": HISTORY_COLUMNS} | settings
    return make_home(folder, alerts=settings, compute={"threads": 1}, models={"rounds": 15}, **(tables or {}))


def build(home, last):
    """Runs the steps up to the last, and returns its table."""
    for step in alert_steps(home):
        with connect(home) as connection:
            materialise(home, step, None, connection, Orchestration())
        if step.name == last:
            break
    return pd.read_parquet(Inventory(home).path(last))


def labelled(home):
    table = build(home, "labelled_alerts")
    return load_alerts(Inventory(home), connect(home), table, FAMILIES)
