"""Scores a month's rows. A row whose inputs and model are unchanged keeps the score it has."""

from functools import cache

from aml_pipeline.planning.task import Result, Task
from aml_pipeline.register.inputs import apply_in_batches, keep_input_digests
from aml_pipeline.register.model import RegisterModel
from aml_pipeline.register.versions import Version, find_version
from aml_pipeline.store.engine import bind
from aml_pipeline.store.sql import render


def scores(task: Task) -> Result:
    own, in_force = task.facts("ensemble").get("version"), task.facts("model_in_force").get("version")
    number = own or in_force
    if number is None:
        return Result(facts={"skipped": "there is no model yet"})
    if not keep_input_digests(task):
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


def bind_earlier_result(task: Task) -> bool:
    """Binds the step's stored partition as `earlier`, if the same code made it."""
    stored = task.inventory.record(task.step.name, task.month)
    if stored is None or not stored.rows or stored.facts.get("code") != task.step.code_version:
        return False
    bind(task.connection, "earlier", [task.inventory.path(task.step.name, task.month)])
    return True


def _score(task: Task, version: Version, into: str, stored_as: dict[str, str], role: str) -> None:
    """`stored_as` is where the partition keeps each column, and `role` the fact that names their model."""
    connection = task.connection
    numbers = ", ".join(f"{column} double" for column in stored_as)
    connection.execute(f"create temporary table {into} (row_key varchar, input_digest ubigint, {numbers})")
    if bind_earlier_result(task) and task.facts("scores")[role] == version.number:
        unchanged = render("register/unchanged_rows", columns=stored_as, current="input_digests")
        connection.execute(f"insert into {into} by name {unchanged}")
    model = cache(lambda: RegisterModel.of(task.home, version))
    apply_in_batches(
        task,
        f"from input_digests anti join {into} using (row_key)",
        lambda rows: model().score(rows)[list(stored_as)],
        into,
    )
