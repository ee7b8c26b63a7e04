"""Compares a month's rows and scores with what its model was trained on, and with the weeks before."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any

import pandas as pd

from aml_pipeline.features.inputs import BANKS, PARTIES
from aml_pipeline.months import Span, month_of, shift, span_of
from aml_pipeline.planning.inventory import Inventory
from aml_pipeline.planning.task import Result, Task
from aml_pipeline.register import limits
from aml_pipeline.register.limits import Figure, Reference
from aml_pipeline.register.remembered import remembered
from aml_pipeline.register.reporting_steps import MONITORING, has_later_rows, learns_from_reviewed_rows
from aml_pipeline.register.tables import feature_names
from aml_pipeline.store.engine import bind
from aml_pipeline.store.sql import render

SAMPLE_ROWS = 10_000
REFERENCE_DAYS = 56
"""The newest training rows alone: older ones had less history behind them, and differ for that reason."""
PARTY_MEMORY_DAYS = 90


def monitoring(task: Task) -> Result:
    figures = [*_arrivals(task), *_parties(task)]
    if task.month in task.inventory.filled("scores") and (
        fitted := watched_model(task.inventory, task.month)
    ):
        figures += [*_features(task, fitted), _scores(task, fitted)]
    table = pd.DataFrame([{"month": task.month, "passed": f.passed, **f._asdict()} for f in figures])
    task.connection.register("figures", table[list(MONITORING)].astype({"value": float, "limit": float}))
    return Result("select * from figures", {"checks": limits.verdicts(figures)})


def watched_model(inventory: Inventory, month: str) -> str | None:
    """The month of the model in force; else, or if a refit has replaced its tables, of the newest model."""
    fitted = {
        inventory.facts("ensemble", earlier)["version"]: earlier
        for earlier in inventory.filled("ensemble")
        if earlier <= month and earlier in inventory.filled("training_set")
    }
    in_force = inventory.facts("model_in_force", month).get("version")
    return fitted.get(in_force, max(fitted.values(), default=None))


def _arrivals(task: Task) -> list[Figure]:
    start, end = task.span
    _bind_months(task, "transactions", shift(task.month, -2), task.month)
    found = task.frame(
        render("register/rows_by_day", span=Span(start - timedelta(weeks=limits.USUAL_WEEKS), end))
    )
    counts = found.set_index(pd.DatetimeIndex(found["report_day"]))["row_count"]
    if len(counts):
        # Until a later day has rows, the newest day may be incomplete and those after it are not missing.
        open_from = end if has_later_rows(task.inventory, task.month) else counts.index[-1]
        days = pd.date_range(counts.index[0], open_from - timedelta(days=1))
        counts = counts.reindex(days, fill_value=0)
    return [limits.volume(counts, start), limits.days_without_rows(counts, start)]


def _parties(task: Task) -> Iterator[Figure]:
    if not any(map(task.register.columns.maps, PARTIES)):
        return
    before = shift(task.month, -1)
    (mentions, unseen), (usual_mentions, usually_unseen) = (
        _unseen_parties(task, m) for m in (task.month, before)
    )
    if mentions and usually_unseen < usual_mentions:
        yield limits.unseen(
            "parties", unseen / mentions, usually_unseen / usual_mentions, min(mentions, usual_mentions)
        )
    else:
        yield limits.not_judged(
            "unseen_parties", "parties", "it takes parties in this month and the two before"
        )


def _unseen_parties(task: Task, month: str) -> tuple[int, int]:
    def count() -> object:
        _bind_months(task, "transactions", first, task.month)
        query = render("register/unseen_parties", span=span_of(month), days=PARTY_MEMORY_DAYS)
        return task.connection.execute(query).fetchall()[0]

    first = month_of(span_of(month).start - timedelta(days=PARTY_MEMORY_DAYS))
    read = [task.inventory.content("transactions", m) for m in task.inventory.calendar if first <= m <= month]
    mentions, unseen = remembered(task, f"parties-{month}", read, count)
    return mentions, unseen


def _features(task: Task, fitted: str) -> Iterator[Figure]:
    inventory, families = task.inventory, feature_names(task.register)
    basis = [
        [inventory.content(table, fitted) for table in ("training_set", "interbank_graph")],
        [inventory.content(table, shift(fitted, -1)) for table in families],
        task.home.settings.compute.seed,
        learns_from_reviewed_rows(task.register),
    ]
    stored = remembered(task, f"reference-{fitted}", basis, lambda: _reference(task, fitted))
    reference, rows = Reference(*stored["reference"]), _sample(task, task.month)
    for family, names in families.items():
        # A model that is older than the settings may not know every feature.
        known = [name for name in names if name in reference.profile]
        yield limits.missing_values(reference, family, known, rows)
        yield limits.feature_drift(reference, family, known, rows)
    share, mentions = _unseen_banks(task, fitted, rows.assign(weight=1.0))
    if mentions and stored["bank_mentions"]:
        yield limits.unseen("banks", share, stored["unseen_banks"], min(mentions, stored["bank_mentions"]))


def _reference(task: Task, fitted: str) -> dict[str, Any]:
    facts = task.inventory.facts("training_set", fitted)
    if learns_from_reviewed_rows(task.register):
        # Reviewed rows were picked for being unusual, so all rows of the time stand in for them.
        rows = _sample(task, shift(fitted, -1)).assign(weight=1.0)
    else:
        path = task.inventory.path("training_set", fitted)
        newest = pd.read_parquet(path, columns=["reported_at"])["reported_at"].max()
        rows = pd.read_parquet(path, filters=[("reported_at", ">", newest - timedelta(days=REFERENCE_DAYS))])
    names = [name for names in feature_names(task.register).values() for name in names if name in rows]
    after_graph = rows[rows["reported_at"] >= datetime.fromisoformat(facts["validation_start"])]
    share, mentions = _unseen_banks(task, fitted, after_graph)
    return {
        "reference": limits.reference_of(rows, names),
        "unseen_banks": share,
        "bank_mentions": mentions,
    }


def _sample(task: Task, month: str) -> pd.DataFrame:
    families = feature_names(task.register)
    for table in ("transactions", *families):
        _bind_months(task, table, month, month)
    seed = task.home.settings.compute.seed
    return task.frame(render("register/monitoring_sample", families=families, seed=seed, rows=SAMPLE_ROWS))


def _unseen_banks(task: Task, fitted: str, rows: pd.DataFrame) -> tuple[float, int]:
    """The weighted share of the rows' banks that the model's graph lacks, and how often a bank is named."""
    graph = task.inventory.filled("interbank_graph").get(fitted)
    if graph is None or not set(BANKS) <= set(rows):
        return 0.0, 0
    known = pd.read_parquet(graph, columns=["source", "target"]).melt()["value"]
    named = rows.melt("weight", list(BANKS), value_name="bank").dropna()
    unseen = named.loc[~named["bank"].isin(known), "weight"].sum()
    return (float(unseen / named["weight"].sum()) if len(named) else 0.0), len(named)


def _scores(task: Task, fitted: str) -> Figure:
    if learns_from_reviewed_rows(task.register):
        return limits.not_judged("score_drift", "scores", "the model was validated on reviewed rows alone")
    own = task.inventory.facts("ensemble", fitted)["version"] == task.facts("scores")["version"]
    column = "score" if own or not task.facts("scores")["version_in_force"] else "score_in_force"
    scores = pd.read_parquet(task.inventory.path("scores", task.month), columns=[column])[column]
    validation = pd.read_parquet(task.inventory.path("ensemble", fitted), columns=["score", "weight"])
    return limits.score_drift(
        scores.to_numpy(), validation["score"].to_numpy(), validation["weight"].to_numpy()
    )


def _bind_months(task: Task, table: str, first: str, last: str) -> None:
    inventory = task.inventory
    months = [
        month for month in inventory.calendar if first <= month <= last and inventory.content(table, month)
    ]
    bind(task.connection, table, [inventory.path(table, month) for month in months])
