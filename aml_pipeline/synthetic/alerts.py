"""A stand-in for the history paper's files, with its stated proportions. It is no evidence of quality."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from aml_pipeline.store.files import replacing

ESCALATED_SHARE = 0.172
UNLABELLED_SHARE = 0.3
INCOMING_SHARE = 0.757
SINGLE_TRANSACTION_SHARE = 0.01
SHORT_HISTORY_SHARE = 0.041
TYPES = {"karta": 0.538, "bank_otkazmasi": 0.394, "naqd": 0.063, "xalqaro": 0.005}
TYPE_LEVELS = np.array([-0.5, 0.1, 0.5, 1.5])
ESCALATED_SHIFTS = np.array([-0.06, -0.2, 0.0, -0.05])
"""Escalated alerts move smaller amounts, most of all by bank transfer."""
MEAN_HISTORY, MEAN_BURST = 466, 39
DAY = 86_400


def write_alerts(folder: Path, alerts: int, seed: int = 0) -> int:
    """Writes the four files of the `uzbek` preset, and returns the number of transactions."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "signal_id": [f"S{number:06d}" for number in range(1, alerts + 1)],
            "signal_sanasi": pd.Timestamp("2023-01-01")
            + pd.to_timedelta(random.integers(730, size=alerts), "D"),
            "eskalatsiya": (random.random(alerts) < ESCALATED_SHARE).astype(int),
        }
    )
    unlabelled = random.permutation(alerts) < UNLABELLED_SHARE * alerts
    transactions = 0
    for name, part in {"train": table[~unlabelled], "test": table[unlabelled]}.items():
        history = _history(part, random)
        transactions += len(history)
        with replacing(folder / f"{name}_transactions.parquet") as draft:
            pq.write_table(history, draft)
        with replacing(folder / f"{name}_signals.csv") as draft:
            part.drop(columns=["eskalatsiya"] if name == "test" else []).to_csv(draft, index=False)
    return transactions


def _history(alerts: pd.DataFrame, random: np.random.Generator) -> pa.Table:
    count, escalated = len(alerts), alerts["eskalatsiya"].to_numpy()
    single = random.random(count) < SINGLE_TRANSACTION_SHARE
    activity = random.gamma(4, MEAN_HISTORY / 4, count) * (0.99 + 0.06 * escalated)
    steady = np.where(single, 1, 1 + random.poisson(activity))
    burst = np.where(single, 0, random.poisson(random.gamma(6, MEAN_BURST / 6, count)))
    alert = np.concatenate([np.repeat(np.arange(count), steady), np.repeat(np.arange(count), burst)])

    # Activity peaks four months before the alert and falls to a third of that in the last week.
    density = np.interp(np.arange(180), [0, 60, 120, 179], [1.0, 2.7, 3.2, 2.8])
    days = random.choice(180, steady.sum(), p=density / density.sum()) + random.random(steady.sum())
    reach = np.where(random.random(count) < SHORT_HISTORY_SHARE, random.uniform(0.1, 0.94, count), 1)
    seconds_before = np.concatenate(
        [days * DAY * np.repeat(reach, steady), random.exponential(68, burst.sum()).clip(max=590)]
    )
    kind = random.choice(len(TYPES), len(alert), p=list(TYPES.values()))
    incoming = random.random(len(alert)) < INCOMING_SHARE
    # One level for each customer, which each type follows loosely.
    levels = random.normal(0, 0.45, (count, 1)) + random.normal(0, 0.2, (count, len(TYPES)))
    levels += TYPE_LEVELS + escalated[:, None] * ESCALATED_SHIFTS
    amount = levels[alert, kind] + 0.25 * ~incoming + random.normal(0, 0.76, len(alert))
    raised = alerts["signal_sanasi"].to_numpy().astype("datetime64[s]")
    history = pa.table(
        {
            "signal_id": pa.array(alerts["signal_id"].tolist()).take(alert),
            "tranzaksiya_vaqti": raised[alert] - seconds_before.astype("timedelta64[s]"),
            "kirim_chiqim": pa.array(["chiqim", "kirim"]).take(incoming.astype(int)),
            "tranzaksiya_turi": pa.array(list(TYPES)).take(kind),
            "miqdor_indeksi": amount.clip(TYPE_LEVELS[kind] - 3, TYPE_LEVELS[kind] + 3),
        }
    )
    return history.take(np.lexsort([-seconds_before, alert]))
