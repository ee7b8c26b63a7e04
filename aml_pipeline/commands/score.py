"""`aml score`: scores a file against the stored history, and stores nothing."""

from datetime import timedelta
from pathlib import Path

import click
import pandas as pd

from aml_pipeline.errors import Refusal
from aml_pipeline.extracts.ingest import LOCK
from aml_pipeline.extracts.register import read_register_file
from aml_pipeline.features.compute import features
from aml_pipeline.features.families import active_families
from aml_pipeline.home import Home
from aml_pipeline.months import Span, span_of
from aml_pipeline.planning.inventory import Inventory
from aml_pipeline.register.inputs import BATCH_ROWS
from aml_pipeline.register.model import RegisterModel
from aml_pipeline.register.tables import bind_outcomes, label_events
from aml_pipeline.register.versions import find_version
from aml_pipeline.reports.spreadsheet import write_csv
from aml_pipeline.store.engine import Connection, bind, connect, define
from aml_pipeline.store.files import replacing
from aml_pipeline.store.locks import lock
from aml_pipeline.store.sql import render


def score(home: Home, file: Path, out: Path) -> None:
    if out.exists() and out.samefile(file):
        raise Refusal("--out names the file to score. Choose another name.")
    with lock(home, LOCK, shared=True), connect(home) as connection:
        inventory = Inventory(home)
        in_force = [
            n for month in inventory.horizon if (n := inventory.facts("model_in_force", month).get("version"))
        ]
        if not in_force:
            raise Refusal(
                "No model is in force yet. Fit one with `aml run`, or approve one with `aml promote`."
            )
        reading = read_register_file(connection, home, file, "file_rows")
        connection.execute("create temporary table new_rows as from file_rows")
        for line, reason in connection.execute(
            f"select line, reason from {reading.rejected_table}"
        ).fetchall():
            click.echo(f"Line {line} is not scored: {reason}.", err=True)
        scores = _scores(connection, inventory, RegisterModel.of(home, find_version(home, in_force[-1])))
    if out.suffix == ".parquet":
        with replacing(out) as draft:
            scores.to_parquet(draft, index=False)
    else:
        write_csv(out, scores)
    click.echo(f"Wrote {len(scores):,} scores by version {in_force[-1]} to {out}.")


def _scores(connection: Connection, inventory: Inventory, model: RegisterModel) -> pd.DataFrame:
    """`id` and `score`, in the file's order."""
    home, register = inventory.home, inventory.home.register
    history = [
        found.path for month, found in inventory.ledger.months.items() if month >= register.first_month
    ]
    bind(connection, "register_extracts", history)
    define(connection, "transactions", render("register/history_with_file"))
    bind_outcomes(connection, inventory)
    looks_back = timedelta(
        days=max(family.label_lookback_days or 0 for family in active_families(register)) + 1
    )
    months = connection.execute(
        "select strftime(reported_at, '%Y-%m'), min(reported_at) from new_rows group by all"
    )
    parts = [pd.DataFrame({"row_key": pd.Series(dtype=str), "score": pd.Series(dtype=float)})]
    for month, first in months.fetchall():
        span = span_of(month)
        events = label_events(register, Span(span.start - looks_back, span.end))
        connection.execute(f"create or replace temporary table labels as {events}")
        table = features(connection, register, Span(first, span.end), home.settings.compute.seed)
        for batch in connection.sql(f"from {table} semi join new_rows using (row_key)").to_arrow_reader(
            BATCH_ROWS
        ):
            rows = batch.to_pandas()
            parts.append(rows[["row_key"]].join(model.score(rows)["score"]))
    ids = connection.execute("select id, row_key from new_rows order by line").df()
    return ids.merge(pd.concat(parts), on="row_key", how="left")[["id", "score"]]
