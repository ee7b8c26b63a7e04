"""Runs one step for one month: lock, compare fingerprints, build, swap in."""

import pkgutil
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from aml_pipeline.errors import Refusal
from aml_pipeline.home import Home
from aml_pipeline.pipelines import all_steps
from aml_pipeline.planning.attempts import attempt
from aml_pipeline.planning.inventory import Inventory
from aml_pipeline.planning.locking import step_locks
from aml_pipeline.planning.step import Step
from aml_pipeline.planning.task import NOTHING, Orchestration, Result, Task
from aml_pipeline.store.engine import Connection
from aml_pipeline.store.partitions import Record, digest, partition_path, write_partition
from aml_pipeline.store.sql import render

if TYPE_CHECKING:
    from aml_pipeline.reports.charts import Chart


class Outcome(NamedTuple):
    record: Record
    query: str | None = None
    """What made the partition; None if it was fresh or idle."""
    charts: Sequence["Chart"] = ()


def materialise(
    home: Home, step: Step, month: str | None, connection: Connection, orchestration: Orchestration
) -> Outcome:
    with step_locks(home, step, month):
        inventory = Inventory(home)
        path = partition_path(home, step.name, month)
        if reason := step.idle(inventory, month or ""):
            return Outcome(write_partition(connection, path, NOTHING, "", {"idle": reason}))
        fingerprint = step.fingerprint(inventory, month, inventory.content)
        stored = inventory.record(step.name, month)
        if stored and stored.fingerprint == fingerprint:
            return Outcome(stored)
        with attempt(home, step.name, month):
            _require_inputs(inventory, step, month)
            task = Task(step, month or "", fingerprint, inventory, connection, orchestration)
            result: Result = pkgutil.resolve_name(step.build)(task)
            connection.execute(f"create or replace temporary table result as {result.query}")
            rows = connection.execute(
                render("content_hash", table="result", without=step.volatile_columns)
            ).fetchall()
            record = write_partition(
                connection,
                path,
                "from result",
                "deferred" if result.deferred else fingerprint,
                result.facts | result.remarks,
                digest(rows, result.facts),
            )
            return Outcome(record, task.derivation(result.query), result.charts)


def _require_inputs(inventory: Inventory, step: Step, month: str | None) -> None:
    steps = {other.name: other for other in all_steps(inventory.home)}
    for source, source_month in step.inputs(inventory, month):
        if not source.optional and not inventory.content(source.table, source_month):
            maker = steps.get(source.table)
            if maker and not maker.idle(inventory, source_month or ""):
                wanted = f"{source.table} for {source_month}" if source_month else source.table
                raise Refusal(f"{step.name} needs {wanted}. Materialise that first, or use `aml run`.")
