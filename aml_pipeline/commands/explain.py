"""`aml explain`: why a row was queued, or not, from the record of what was issued."""

import json
from pathlib import Path
from typing import Any

import click
import pandas as pd

from aml_pipeline.commands.printing import print_table, printable
from aml_pipeline.errors import Refusal
from aml_pipeline.features.families import active_features
from aml_pipeline.home import Home
from aml_pipeline.planning.inventory import Inventory
from aml_pipeline.register.calendar import not_scored
from aml_pipeline.register.issued import batches
from aml_pipeline.register.model import RegisterModel
from aml_pipeline.register.reasons import reasons_for
from aml_pipeline.register.versions import find_version
from aml_pipeline.store.engine import Connection, connect, scan


def explain(home: Home, message_id: str) -> None:
    with connect(home) as connection:
        # File by file, since a batch has the inputs of its own day's settings.
        issues = [
            row
            for path in _batches_with(connection, home, message_id)
            for row in connection.sql(f"from {scan([path])} where id = ?", params=[message_id])
            .to_arrow_table()
            .to_pylist()
        ]
        for row in sorted(issues, key=lambda row: (row["issued_at"], row["batch"], row["row_key"])):
            _show_issue(home, row)
        if not issues:
            _show_never_issued(connection, Inventory(home), message_id)


def _batches_with(connection: Connection, home: Home, message_id: str) -> list[Path]:
    if not (paths := batches(home)):
        return []
    found = connection.execute(f"select distinct file_index from {scan(paths)} where id = ?", [message_id])
    return [paths[index] for (index,) in found.fetchall()]


def _show_issue(home: Home, row: dict[str, Any]) -> None:
    version = find_version(home, row["model_version"])
    reasons = (
        row["reasons"]
        or reasons_for(RegisterModel.of(home, version), home.register, pd.DataFrame([row["inputs"]]))[0]
    )
    place = f"{row['rank']:,} of {row['rows_that_day']:,} on {row['day']}"
    fitted = f"fitted for {version.month} on rows before {version.fitted_on_rows_before:%Y-%m-%d}"
    lines = {
        "Row": row["id"],
        "Issued": f"{row['issued_at']} in batch {row['batch']} of {row['month']}, as {row['arrival']}",
        "Queued": f"yes, by {row['picked_by']}" if row["queued"] else "no, it was below the cut",
        "Score": f"{row['score']:.6g}",
        "Rank": f"{place}; the queue took the top {row['places_that_day']:,}",
        "Reasons": reasons,
        "Model": f"version {version.number}, {fitted}",
        "Source": f"{row['file']}, line {row['line']}",
        "Fingerprints": ", ".join(
            f"{name} {value}" for name, value in json.loads(row["input_fingerprints"]).items()
        ),
    }
    for name, text in lines.items():
        click.echo(f"{name + ':':<14}{printable(text)}")
    meanings = {feature.name: feature.description for feature in active_features(home.register)}
    print_table(
        ("input", "value", "meaning"),
        (
            (name, row["inputs"][name], meanings.get(name, ""))
            for name in row["inputs"]
            if name in version.inputs
        ),
    )


def _show_never_issued(connection: Connection, inventory: Inventory, message_id: str) -> None:
    for month, found in inventory.ledger.months.items():
        source = connection.execute(
            f"select file, line from {scan([found.path])} where id = ?", [message_id]
        ).fetchone()
        if source:
            cause = not_scored(inventory, month) or "its month has not been issued yet"
            click.echo(
                printable(f"{message_id} ({source[0]}, line {source[1]}) has no issued score: {cause}.")
            )
            return
    raise Refusal(
        f"No row has the id {message_id!r}. If its line was rejected, it is in the view rejected_rows."
    )
