"""Scores a month's rows. A row whose inputs and model are unchanged keeps the score it has."""

from collections.abc import Callable
from functools import cache

import pandas as pd

from aml_pipeline.errors import Refusal
from aml_pipeline.planning.task import Result, Task
from aml_pipeline.register.model import RegisterModel
from aml_pipeline.register.tables import feature_names
from aml_pipeline.register.versions import Version, find_version
from aml_pipeline.store.engine import Connection, bind
from aml_pipeline.store.sql import render

BATCH_ROWS = 32_768


def scores(task: Task) -> Result:
    own, in_force = task.facts("ensemble").get("version"), task.facts("model_in_force").get("version")
    number = own or in_force
    if number is None:
        return Result(facts={"skipped": "there is no model yet"})
    if not keep_model_inputs(task):
        return Result(facts={"skipped": "the month has no rows yet"})
    version = find_version(task.home, number)
    columns = ["score", *(f"score_{member}" for member in version.members)]
    _score(task, version, "own_scores", {column: column for column in columns}, "version")
    if in_force == number:
        task.keep("in_force_scores", "select * from own_scores")
    elif in_force:
        older = find_version(task.home, in_force)
        _score(task, older, "in_force_scores", {"score": "score_in_force"}, "version_in_force")
    facts = {"version": number, "version_in_force": in_force, "scored_by": "own model" if own else "champion"}
    query = render("register/scores", month=task.month, members=version.members, **facts)
    return Result(query, facts | {"code": task.step.code_version})


def keep_model_inputs(task: Task) -> int:
    """Makes `model_inputs` of the month's features, and counts its rows."""
    families = feature_names(task.register)
    task.bind(*families)
    bind(task.connection, "transactions", [task.inventory.path("transactions", task.month)])
    task.keep("model_inputs", render("register/model_inputs", families=families))
    rows = len(task.connection.table("model_inputs"))
    if rows != len(task.connection.table("transactions")):
        raise Refusal(
            f"The features of {task.month} lack some of its rows. Bring them up to date with `aml run`."
        )
    return rows


def bind_earlier_result(task: Task) -> bool:
    """Binds the step's stored partition as `earlier`, if the same code made it."""
    stored = task.inventory.record(task.step.name, task.month)
    if stored is None or not stored.rows or stored.facts.get("code") != task.step.code_version:
        return False
    bind(task.connection, "earlier", [task.inventory.path(task.step.name, task.month)])
    return True


def apply_in_batches(
    connection: Connection, rows: str, compute: Callable[[pd.DataFrame], pd.DataFrame], into: str
) -> None:
    """Appends `compute` of a query's rows to a table, with their `row_key` and `input_digest`."""
    # A connection holds one open result, so the few output columns wait until the stream has ended.
    results = []
    for batch in connection.sql(rows).to_arrow_reader(BATCH_ROWS):
        frame = batch.to_pandas()
        results.append(frame[["row_key", "input_digest"]].join(compute(frame)))
    for result in results:
        connection.register("computed", result)
        connection.execute(f"insert into {into} by name select * from computed")


def _score(task: Task, version: Version, into: str, stored_as: dict[str, str], role: str) -> None:
    """`stored_as` is where the partition keeps each column, and `role` the fact that names their model."""
    connection = task.connection
    numbers = ", ".join(f"{column} double" for column in stored_as)
    connection.execute(f"create temporary table {into} (row_key varchar, input_digest ubigint, {numbers})")
    if bind_earlier_result(task) and task.facts("scores")[role] == version.number:
        unchanged = render("register/unchanged_rows", columns=stored_as)
        connection.execute(f"insert into {into} by name {unchanged}")
    model = cache(lambda: RegisterModel.of(task.home, version))
    apply_in_batches(
        connection,
        f"from model_inputs anti join {into} using (row_key)",
        lambda rows: model().score(rows)[list(stored_as)],
        into,
    )
