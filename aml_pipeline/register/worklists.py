"""Issues scores: appends what is new to the audit trail, and writes the analysts' worklist."""

import json
from contextlib import ExitStack
from datetime import date
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from aml_pipeline.features.inputs import BANKS, PARTIES
from aml_pipeline.planning.inventory import REGISTER_EXTRACTS
from aml_pipeline.planning.task import Result, Task
from aml_pipeline.register.columns import key_facts
from aml_pipeline.register.inputs import portions
from aml_pipeline.register.issued import batch_path, batches, trail_for
from aml_pipeline.register.queue import keep_daily_ranks
from aml_pipeline.register.routine import daily_planner
from aml_pipeline.register.tables import bind_outcomes, feature_names
from aml_pipeline.register.versions import find_version
from aml_pipeline.reports.spreadsheet import write_csv, write_workbook
from aml_pipeline.store.engine import bind, define
from aml_pipeline.store.files import replacing
from aml_pipeline.store.sql import render

VERDICTS = ("suspicious", "not suspicious")


def worklists(task: Task) -> Result:
    delivered = task.facts("worklists").get("batches", 0)
    # What is issued cannot be taken back, so it waits while anything that it rests on is out of date.
    if daily_planner(task.inventory).is_stale("review_queue", task.month):
        return Result(facts={"batches": delivered, "skipped": "the queue is out of date"}, deferred=True)
    bind(task.connection, "month_transactions", [task.inventory.path("transactions", task.month)])
    if number := task.facts("review_queue").get("version"):
        _append_batch(task, number)
    if not batches(task.home, task.month):
        return Result(facts={"skipped": task.facts("review_queue").get("skipped", "nothing to issue")})
    bind(task.connection, "issued_scores", trail_for(task.connection, task.home, task.month))
    task.keep("batches", render("register/worklists", month=task.month))
    # Counting on from the last finished step also writes the files that a kill left unwritten.
    listed = task.connection.execute("select batch, last_day, queued_rows from batches").fetchall()
    files = [_write_worklist(task, batch, day) for batch, day, queued in listed[delivered:] if queued]
    return Result("select * from batches", {"batches": len(listed)}, {"new_worklists": files})


def _append_batch(task: Task, number: int) -> None:
    home, connection = task.home, task.connection
    keep_daily_ranks(task)
    task.bind("review_queue", REGISTER_EXTRACTS)
    if earlier := trail_for(connection, home, task.month):
        bind(connection, "issued_scores", earlier)
    else:
        define(connection, "issued_scores", render("register/nothing_issued"))
    task.keep("to_issue", render("register/to_issue"))
    version = find_version(home, number)
    fingerprints = {
        table: record.fingerprint
        for table in ("transactions", *feature_names(task.register), "scores", "review_queue")
        if (record := task.inventory.record(table, task.month))
    }
    batch = len(batches(home, task.month)) + 1
    issue = render(
        "register/issue",
        month=task.month,
        batch=batch,
        issued_at=home.now(),
        model_month=version.month,
        sample_share=task.register.sample_share,
        key_facts=key_facts(task.register),
        fingerprints=json.dumps(fingerprints | {"model": version.fingerprint}),
    )
    connection.execute(f"create temporary table issue as {issue}")
    if len(connection.table("issue")):
        _write_batch(task, batch_path(home, task.month, batch))
    task.kept.clear()  # the step's own table derives from the audit trail alone


def _write_batch(task: Task, path: Path) -> None:
    """Stores `issue` with each row's `inputs`. A month's inputs need not fit in memory."""
    written, writer = 0, None
    with replacing(path) as draft, ExitStack() as stack:
        for inputs in portions(task, "select row_key, input_digest from issue"):
            portion = f"select * exclude (input_digest) from issue limit {len(inputs)} offset {written}"
            rows = task.connection.sql(portion).to_arrow_table()
            assert rows["row_key"].equals(inputs["row_key"])
            # Dictionaries would take most of the time, and suit no amount.
            texts = [field.name for field in rows.schema if field.type == pa.string()]
            rows = rows.append_column("inputs", inputs.to_struct_array())
            writer = writer or stack.enter_context(pq.ParquetWriter(draft, rows.schema, use_dictionary=texts))
            writer.write_table(rows)
            written += len(rows)


def _write_worklist(task: Task, batch: int, last_day: date) -> str:
    register = task.register
    task.bind("transactions", "labels")
    bind_outcomes(task.connection, task.inventory)
    facts = key_facts(register)
    ends = [party if party in facts else bank for party, bank in zip(PARTIES, BANKS, strict=True)]
    rows = task.frame(render("register/worklist", month=task.month, batch=batch, ends=ends, key_facts=facts))
    name = f"queues/{last_day}_worklist-{batch:03d}"
    workbook, text = task.home.outputs / f"{name}.xlsx", task.home.outputs / f"{name}.csv"
    # An analyst may already be filling in a file that was written just before a kill.
    if not workbook.exists():
        notes = ["Synthetic data."] if task.home.settings.home.synthetic else []
        write_workbook(
            workbook,
            rows,
            sheet="Worklist",
            choices={"verdict": VERDICTS},
            date_inputs=["decided_at"],
            notes=notes,
        )
    if not text.exists():
        write_csv(text, rows)
    return f"outputs/{name}.xlsx"
