"""Builds the review queue: the top of each day under the model in force, with reasons."""

from functools import cache

import pandas as pd

from aml_pipeline.planning.task import Result, Task
from aml_pipeline.register.columns import key_facts
from aml_pipeline.register.inputs import apply_in_batches
from aml_pipeline.register.model import RegisterModel
from aml_pipeline.register.reasons import reasons_for
from aml_pipeline.register.scoring import bind_earlier_result
from aml_pipeline.register.versions import find_version
from aml_pipeline.store.sql import render


def review_queue(task: Task) -> Result:
    number = task.facts("scores").get("version_in_force")
    if number is None:
        return Result(facts={"skipped": task.facts("scores").get("skipped", "no model is in force")})
    task.bind("transactions")
    keep_daily_ranks(task)
    connection = task.connection
    connection.execute(
        "create temporary table row_reasons (row_key varchar, input_digest ubigint, reasons varchar)"
    )
    if bind_earlier_result(task) and task.facts("review_queue")["version"] == number:
        unchanged = render("register/unchanged_rows", columns={"reasons": "reasons"}, current="daily_ranks")
        connection.execute(f"insert into row_reasons by name {unchanged}")
    model = cache(lambda: RegisterModel.of(task.home, find_version(task.home, number)))
    apply_in_batches(
        task,
        render("register/unexplained_rows"),
        lambda rows: pd.DataFrame({"reasons": reasons_for(model(), task.register, rows)}),
        "row_reasons",
    )
    query = render("register/review_queue", key_facts=key_facts(task.register))
    return Result(query, {"version": number, "code": task.step.code_version})


def keep_daily_ranks(task: Task) -> None:
    task.bind("scores")
    register, seed = task.register, task.home.settings.compute.seed
    ranks = render(
        "register/daily_ranks", queue=register.queue, sample_share=register.sample_share, seed=seed
    )
    task.keep("daily_ranks", ranks)
