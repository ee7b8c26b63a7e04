"""The history families in pandas, as a peer for speed and a second opinion on the SQL.

It is written to be fast: categories as codes, vectorised throughout, and no function applied per group.
"""

import numpy as np
import pandas as pd

from aml_pipeline.triage.layout import Cell, Layout

DAY, HOUR = 86_400, 3600
SIMILAR = 1000
QUANTILES = {
    "10th percentile of amounts": 0.1,
    "lower quartile of amounts": 0.25,
    "median amount": 0.5,
    "upper quartile of amounts": 0.75,
    "90th percentile of amounts": 0.9,
}
WINDOWS = {
    "in the last day": (-DAY, DAY),
    "in the last 7 days": (-DAY, 7 * DAY),
    "in the last 30 days": (-DAY, 30 * DAY),
    "30 to 90 days before": (30 * DAY, 90 * DAY),
    "90 to 180 days before": (90 * DAY, 180 * DAY),
}
Columns = dict[str, pd.Series]


def history_features(alerts: pd.DataFrame, history: pd.DataFrame, layout: Layout) -> pd.DataFrame:
    """A row for each alert, for the default burst settings."""
    rows = _placed(alerts, history, layout)
    burst, steady = rows[rows["is_burst"]], rows[~rows["is_burst"]]
    cells = _cells(steady, layout)
    families = {
        "amounts": _amounts(cells),
        "rhythm": _rhythm(steady),
        "burst": _burst(burst, cells, rows["alert"].unique()),
        "behaviour": _behaviour(steady, layout),
        "windows": _windows(steady, layout, cells[layout.cells[0]].index),
        "contrasts": _contrasts(steady, burst, cells[layout.cells[0]]),
        "interactions": _interactions(cells),
        "exponentials": {
            f"log mean of exp {words}level ({cell.name})": np.log(found[column])
            for cell, found in cells.items()
            for words, column in {"": "exp", "1.5 ": "steep"}.items()
        },
    }
    named = {f"{family}: {label}": v for family, columns in families.items() for label, v in columns.items()}
    return pd.DataFrame(named).reindex(range(len(alerts)))


def _placed(alerts: pd.DataFrame, history: pd.DataFrame, layout: Layout) -> pd.DataFrame:
    ids, types = history["alert_id"].astype("category").cat, history["type"].astype("category").cat
    alert = pd.Index(alerts["id"]).get_indexer(ids.categories)[ids.codes]
    kinds = pd.Index(layout.types).get_indexer(types.categories)
    amount = history["amount"].to_numpy(dtype=float)
    level = amount if layout.is_index else np.sign(amount) * np.log1p(np.abs(amount))
    before = (alerts["date"].to_numpy()[alert] - history["occurred_at"].to_numpy()) // np.timedelta64(1, "s")
    rows = pd.DataFrame(
        {
            "alert": alert,
            "before": before,
            "incoming": history["is_incoming"].to_numpy(),
            "kind": np.append(np.where(kinds < 0, len(layout.types), kinds), len(layout.types))[types.codes],
            "amount": amount,
            "level": (1e4 * level).round() / 1e4,
        }
    )
    whole_day = (alerts["date"] == alerts["date"].dt.normalize()).to_numpy()[alert]
    rows = rows[before >= np.where(whole_day, 1 - DAY, 0)]
    late = rows["before"] <= rows.groupby("alert")["before"].transform("min") + 600
    rows = rows.assign(is_burst=late & (late.groupby(rows["alert"]).transform("sum") >= 5))
    return rows.assign(exp=np.exp(rows["level"]), steep=np.exp(1.5 * rows["level"]))


def _cells(steady: pd.DataFrame, layout: Layout) -> dict[Cell, pd.DataFrame]:
    """One grouping serves all the cells of a level."""
    levels = {}
    for keys in ((), ("incoming",), ("kind",), ("incoming", "kind")):
        groups = steady.groupby([*keys, "alert"])
        found = groups["amount"].agg(["size", "mean", "std", "min", "max"])
        quantiles = groups["amount"].quantile(list(QUANTILES.values())).unstack()
        levels[keys] = pd.concat([found, quantiles, groups[["level", "exp", "steep"]].mean()], axis=1)
    cells = {}
    for cell in layout.cells:
        keys = {key: at for key, at in (("incoming", cell.incoming), ("kind", cell.kind)) if at is not None}
        found = levels[tuple(keys)]
        for key, at in keys.items():
            found = found[found.index.get_level_values(key) == at].droplevel(key)
        found = found.reindex(levels[()].index).fillna({"size": 0})
        cells[cell] = found.assign(share=found["size"] / levels[()]["size"])
    return cells


def _amounts(cells: dict[Cell, pd.DataFrame]) -> Columns:
    labels = {
        "number of transactions": "size",
        "share of transactions": "share",
        "mean amount": "mean",
        "deviation of amounts": "std",
        "smallest amount": "min",
        "largest amount": "max",
        **QUANTILES,
    }
    columns = {f"{label} ({cell.name})": cells[cell][key] for cell in cells for label, key in labels.items()}
    del columns["share of transactions (all)"]
    return columns


def _rhythm(steady: pd.DataFrame) -> Columns:
    ordered = steady[["alert", "before"]].sort_values(["alert", "before"])
    gaps = (ordered.groupby("alert")["before"].diff() / HOUR).groupby(ordered["alert"])
    span = ordered.groupby("alert")["before"].agg(["size", "min", "max"])
    days = steady.groupby(["alert", -(-steady["before"] // DAY)])["incoming"].agg(n="size", incoming="sum")
    days = days.assign(outgoing=days["n"] - days["incoming"], several=days["n"] > 1).reset_index()
    by_day = days.groupby("alert")
    weeks = days.groupby(["alert", days["before"] // 7])["n"].sum().groupby("alert")
    pairs = (days["n"] * (days["n"] - 1)).groupby(days["alert"]).sum()
    by_chance = span["size"] * (span["size"] - 1) / (1 + (span["max"] - span["min"]) / DAY)
    return {
        "bunching on single days, against chance": (pairs + 1) / (by_chance + 1),
        "strength of bunching on single days": (pairs - by_chance) / np.sqrt(by_chance + 1),
        "number of active days": by_day.size(),
        "transactions per active day": by_day["n"].mean(),
        "transactions per day": span["size"] / (span["max"] / DAY).clip(lower=1),
        "transactions on the busiest day": by_day["n"].max(),
        "most receipts on one day": by_day["incoming"].max(),
        "most payments on one day": by_day["outgoing"].max(),
        "share of active days with several transactions": by_day["several"].mean(),
        "transactions in the busiest week": weeks.max(),
        "busiest week over the mean active week": weeks.max() / weeks.mean(),
        "mean gap in hours": gaps.mean(),
        "deviation of gaps in hours": gaps.std(ddof=0),
        "longest gap in hours": gaps.max(),
        "days since the first transaction": span["max"] / DAY,
        "days since the last transaction": span["min"] / DAY,
    }


def _burst(burst: pd.DataFrame, cells: dict[Cell, pd.DataFrame], alerts: np.ndarray) -> Columns:
    groups = burst.groupby("alert")
    columns = {
        "size of the final burst": groups.size().reindex(alerts, fill_value=0),
        "mean amount in the burst": groups["amount"].mean(),
        "deviation of amounts in the burst": groups["amount"].std(),
        "smallest amount in the burst": groups["amount"].min(),
        "largest amount in the burst": groups["amount"].max(),
        "level of the burst over the history": groups["level"].mean() - next(iter(cells.values()))["level"],
    }
    for cell in (cell for cell in cells if (cell.incoming is None) != (cell.kind is None)):
        within = burst["incoming"] == cell.incoming if cell.kind is None else burst["kind"] == cell.kind
        share = within.groupby(burst["alert"]).mean()
        columns[f"share of the burst ({cell.name})"] = share
        columns[f"share of the burst less that of the history ({cell.name})"] = share - cells[cell]["share"]
    return columns


def _behaviour(steady: pd.DataFrame, layout: Layout) -> Columns:
    """Walks back from all payments at once, one receipt at a time, which beats any merge."""
    flows = steady.assign(
        key=steady["alert"] * 2**40 + steady["before"], whole=(1e4 * steady["level"]).round()
    )
    flows["cash"] = flows["kind"].isin(layout.cash_kinds)
    receipts, payments = flows[flows["incoming"]].sort_values("key"), flows[~flows["incoming"]]
    key, level, cash = (np.append(receipts[name], 2**62) for name in ("key", "whole", "cash"))
    own_key, own_level, own_cash = (payments[name].to_numpy() for name in ("key", "whole", "cash"))
    passed, cashed = np.full((2, len(payments)), np.inf)
    open_, at = np.arange(len(payments)), key.searchsorted(own_key)
    while len(open_):
        wait = key[at] - own_key[open_]
        near = wait <= 72 * HOUR
        open_, at, wait = open_[near], at[near], wait[near]
        similar = np.abs(level[at] - own_level[open_]) <= SIMILAR
        for soonest, hit in ((passed, similar), (cashed, own_cash[open_] & (cash[at] == 0))):
            soonest[open_[hit]] = np.minimum(soonest[open_[hit]], wait[hit])
        at = at + 1
    turnover = steady.groupby("alert")["exp"].sum()
    received = receipts.groupby("alert")["exp"].sum().reindex(turnover.index, fill_value=0)
    uses = steady.groupby(["alert", "amount"], sort=False).size()
    columns = {
        "incoming share of turnover": received / turnover,
        "share of transactions that repeat an amount": 1 - 1 / uses.groupby("alert").mean(),
        "number of amounts used once": (uses == 1).groupby("alert").sum(),
        "most uses of one amount": uses.groupby("alert").max(),
    }
    for hours in (1, 24, 72):
        hits = (
            pd.DataFrame({"passed": passed, "cashed": cashed}, payments["alert"])
            .le(hours * HOUR)
            .groupby("alert")
        )
        counts = hits.sum().reindex(turnover.index, fill_value=0)
        columns[f"payments that pass a receipt on within {hours} h"] = counts["passed"]
        columns[f"share of payments that pass a receipt on within {hours} h"] = hits["passed"].mean()
        if layout.cash_kinds:
            columns[f"cash withdrawals within {hours} h of a receipt"] = counts["cashed"]
    return columns


def _windows(steady: pd.DataFrame, layout: Layout, alerts: pd.Index) -> Columns:
    columns = {}
    for words, (start, end) in WINDOWS.items():
        rows = steady.loc[
            steady["before"].between(start, end, "right"), ["alert", "incoming", "kind", "amount"]
        ]
        groups = rows.groupby("alert")
        columns[f"number of transactions {words}"] = groups.size().reindex(alerts, fill_value=0)
        columns[f"outgoing share {words}"] = 1 - groups["incoming"].mean()
        by_kind = rows.groupby(["alert", "kind"])["amount"]
        for label, statistic in {"mean": "mean", "largest": "max"}.items():
            columns[f"{label} amount {words} (all)"] = groups["amount"].agg(statistic)
            found = by_kind.agg(statistic).unstack().reindex(columns=range(len(layout.types)))
            columns |= {
                f"{label} amount {words} (all {name})": found[at] for at, name in enumerate(layout.types)
            }
    return columns


def _contrasts(steady: pd.DataFrame, burst: pd.DataFrame, overall: pd.DataFrame) -> Columns:
    # Only rows near the end can be among the last ten, so only those are sorted in full.
    candidates = steady[steady.groupby("alert")["before"].rank(method="min") <= 10]
    last = candidates.sort_values(["before", "level"]).groupby("alert").head(10).groupby("alert")["level"]
    burst_level = steady["alert"].map(burst.groupby("alert")["level"].mean())
    below = (steady["level"] < burst_level - 1e-9).astype(float).where(burst_level.notna())
    columns = {
        "level of the last transaction": last.first(),
        "level of the last transaction over the history": last.first() - overall["level"],
        "level of the last 10 over the history": last.mean() - overall["level"],
        "share of the history below the level of the burst": below.groupby(steady["alert"]).mean(),
    }
    for days in (7, 30):
        recent = steady[steady["before"] <= days * DAY].groupby("alert")["level"]
        columns[f"level of the last {days} days over the history"] = recent.mean() - overall["level"]
        columns[f"share of the history in the last {days} days"] = (recent.size() / overall["size"]).fillna(0)
    return columns


def _interactions(cells: dict[Cell, pd.DataFrame]) -> Columns:
    order, columns = list(cells), {}
    for at, cell in enumerate(order):
        level = cells[cell]["level"]
        columns[f"share times level ({cell.name})"] = cells[cell]["share"] * level
        if at:
            columns[f"level over the overall level ({cell.name})"] = level - cells[order[0]]["level"]
        for other in order[1:at]:
            across_directions = other.kind == cell.kind and (cell.incoming, other.incoming) == (False, True)
            if across_directions or (cell.incoming is None and other.incoming is None):
                columns[f"level over {other.name} ({cell.name})"] = level - cells[other]["level"]
    return columns
