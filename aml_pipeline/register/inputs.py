"""Hands a month's rows to a model with their features, a bounded number at a time."""

from collections.abc import Callable, Iterator

import pandas as pd
import pyarrow as pa

from aml_pipeline.errors import Refusal
from aml_pipeline.planning.task import Task
from aml_pipeline.register.tables import feature_names
from aml_pipeline.store.engine import bind
from aml_pipeline.store.sql import render

BATCH_ROWS = 32_768
PORTION_ROWS_PER_GB = 44_000
"""With its copies, a portion takes about a seventh of `memory_gb`."""


def keep_input_digests(task: Task) -> int:
    """Makes `input_digests` of the month's features, and counts its rows."""
    families = feature_names(task.register)
    task.bind(*families)
    bind(task.connection, "transactions", [task.inventory.path("transactions", task.month)])
    task.keep("input_digests", render("register/input_digests", families=families))
    rows = len(task.connection.table("input_digests"))
    if rows != len(task.connection.table("transactions")):
        raise _lacking_features(task)
    return rows


def portions(task: Task, wanted: str) -> Iterator[pa.Table]:
    """The features of a query's rows, which has `row_key` and `input_digest`, in the order of `row_key`."""
    connection, families = task.connection, feature_names(task.register)
    task.bind(*families)
    # That is the order of the feature tables too, so each read skips most of their files.
    connection.execute(f"create or replace temporary table waiting as from ({wanted}) order by row_key")
    size = round(PORTION_ROWS_PER_GB * task.home.settings.compute.memory_gb)
    for start in range(0, len(connection.table("waiting")), size):
        portion = f"from waiting limit {size} offset {start}"
        connection.execute(f"create or replace temporary table wanted as {portion}")
        rows = connection.sql(render("register/model_inputs", families=families)).to_arrow_table()
        if len(rows) != len(connection.table("wanted")):
            raise _lacking_features(task)
        yield rows.sort_by("row_key")


def apply_in_batches(
    task: Task, wanted: str, compute: Callable[[pd.DataFrame], pd.DataFrame], into: str
) -> None:
    """Appends `compute` of the wanted rows' features to a table, with their `row_key` and `input_digest`."""
    for rows in portions(task, wanted):
        for first in range(0, len(rows), BATCH_ROWS):
            frame = rows.slice(first, BATCH_ROWS).to_pandas()
            task.connection.register("computed", frame[["row_key", "input_digest"]].join(compute(frame)))
            task.connection.execute(f"insert into {into} by name select * from computed")


def _lacking_features(task: Task) -> Refusal:
    return Refusal(
        f"The features of {task.month} lack some of its rows. Bring them up to date with `aml run`."
    )
