"""Chooses the rows that a month's model learns from, and audits them for leaks."""

import json
from datetime import datetime, timedelta
from functools import partial
from typing import Any

import pandas as pd

from aml_pipeline.config.register import RegisterSettings, TrainingSettings
from aml_pipeline.evaluation.leaks import find_leaks
from aml_pipeline.features.families import active_features
from aml_pipeline.features.inputs import BANKS, PARTIES, lacking
from aml_pipeline.planning.step import verdict
from aml_pipeline.planning.task import Result, Task
from aml_pipeline.register.tables import feature_names
from aml_pipeline.store.engine import Connection
from aml_pipeline.store.sql import ident, render


def training_set(task: Task) -> Result:
    register, cutoff = task.register, task.span.start
    if not task.paths("labels"):
        return Result(facts={"warm_up": "no earlier month to learn from"})
    families = feature_names(register)
    task.bind("transactions", "labels", *families)
    due_before = cutoff - timedelta(days=register.label_delay_days)
    due_labels = render("register/due_labels", cutoff=cutoff, due_before=due_before)
    task.keep("due_labels", due_labels)
    days = task.frame(render("register/labels_by_day"))
    positives, negatives = int(days["positives"].sum()), int(days["negatives"].sum())
    if positives < register.training.min_positives:
        return Result(
            facts={"warm_up": f"{positives} known positives, {register.training.min_positives} needed"}
        )
    start = validation_start(days, due_before, register.training)
    if start is None:
        return Result(facts={"warm_up": "too few days with labels of both kinds to set some aside"})
    rate = sampling_rate(positives, negatives, register)
    query = render(
        "register/training_set",
        families=families,
        rate=rate,
        validation_start=start,
        seed=task.home.settings.compute.seed,
    )
    task.keep("training_sample", query)
    return Result(
        "select * from training_sample",
        {
            "cutoff": cutoff,
            "due_before": due_before,
            "validation_start": start,
            "positives": positives,
            "negatives": negatives,
            "validation_positives": int(days.loc[days["report_day"] >= start, "positives"].sum()),
            "sampling_rate": rate,
            "checks": {"leak_audit": leak_audit(task.connection, register)},
        },
    )


def sampling_rate(positives: int, negatives: int, register: RegisterSettings) -> float:
    """The share of negatives that is kept. The paper trains on all of them."""
    if register.recipe == "paper":
        return 1.0
    settings = register.training
    wanted = min(
        max(positives * settings.negatives_per_positive, settings.min_negatives), settings.max_negatives
    )
    return min(1.0, wanted / negatives)


def validation_start(days: pd.DataFrame, due_before: datetime, settings: TrainingSettings) -> datetime | None:
    """The day on which the validation window opens; None if no day leaves both classes on each side."""
    totals = days[["positives", "negatives"]].sum()
    before = days[["positives", "negatives"]].cumsum() - days[["positives", "negatives"]]
    after = totals - before
    possible = (
        (before["positives"] * 2 >= totals["positives"]) & (before > 0).all(axis=1) & (after > 0).all(axis=1)
    )
    if not possible.any():
        return None
    long_enough = days["report_day"] <= due_before - timedelta(days=settings.validation_days)
    full_enough = after["positives"] >= min(settings.validation_positives, totals["positives"] // 3)
    fitting = days.loc[possible & long_enough & full_enough, "report_day"]
    start: pd.Timestamp = fitting.max() if len(fitting) else days.loc[possible, "report_day"].min()
    return start.to_pydatetime()


def leak_audit(connection: Connection, register: RegisterSettings) -> dict[str, Any]:
    """The verdict on the connection's `training_sample`, whose rows are in its `transactions`."""
    inputs = {feature.name: feature.raw_input for feature in active_features(register) if feature.raw_input}
    # These are no features themselves, but their gaps show in the features that are made from them.
    roles = {} if lacking(register, PARTIES) else {role: role for role in PARTIES}
    if register.columns.maps("reported_at"):
        roles["occurred_at_missing"] = "occurred_at"
    accepted = register.training.accepted_leaks
    raw = {column: name for column, name in (inputs | roles).items() if name not in accepted}
    sample = (
        connection.table("training_sample")
        .join(connection.table("transactions").select("row_key", *roles), "row_key")
        .order("reported_at, row_key")
        .select(*map(ident, ["label", "weight", *raw]))
        .df()
    )
    leaks = find_leaks(sample[list(raw)], sample["label"].to_numpy(), sample["weight"].to_numpy(), PARTIES)
    if not leaks:
        return verdict(True, f"None of {len(set(raw.values()))} raw inputs gives the label away.")
    found = "; ".join(
        f"{raw[leak.column]} all but gives the label "
        f"(by {leak.kind}, average precision {leak.average_precision:.2f})"
        for leak in leaks
    )
    columns = {leak.column for leak in leaks}
    as_toml = partial(json.dumps, ensure_ascii=False)
    remedies = []
    if droppable := sorted({raw[column] for column in columns & set(inputs)}):
        remedies.append(f"set drop = {as_toml(droppable)} under [register.features]")
    if columns & set(PARTIES):
        # A register must keep its parties or its banks.
        remedies.append(
            'set sender = "" and recipient = "" under [register.columns]'
            if register.columns.maps(*BANKS)
            else "deliver the rows again with their parties as first reported"
        )
    if "occurred_at_missing" in columns:
        clock = as_toml(register.columns.reported_at)
        remedies.append(f'set occurred_at = {clock} and reported_at = "" under [register.columns]')
    names = as_toml(sorted({*accepted, *(raw[column] for column in columns)}))
    return verdict(
        False,
        f"Training stopped: {found}. To leave it out, {', and '.join(remedies)}. "
        f"If it is honestly known when a row is reported, set accepted_leaks = {names} under "
        "[register.training].",
    )
