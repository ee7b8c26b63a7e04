"""Each delivered file, parsed once for the present settings and kept by the hash of its content."""

from dataclasses import replace
from datetime import datetime
from pathlib import Path

from aml_pipeline.extracts.conventions import rates_remedy
from aml_pipeline.extracts.fields import FileRefusal, label_key
from aml_pipeline.extracts.ledger import Entry, Ledger
from aml_pipeline.extracts.outcomes import outcome_fields
from aml_pipeline.extracts.reader import read_table
from aml_pipeline.extracts.register import read_register_rows, register_fields
from aml_pipeline.home import Home
from aml_pipeline.store.engine import Connection, scan
from aml_pipeline.store.partitions import digest, write_parquet
from aml_pipeline.store.sql import literal

CLOCKS = {"register": "reported_at", "outcomes": "decided_at"}


def parsed_paths(ledger: Ledger, entry: Entry) -> tuple[Path, Path]:
    """Where a delivery's rows are, and its rejected rows."""
    stem = digest(entry.content_hash, entry.name, ledger.read_with[entry.kind])
    return ledger.folder / "parsed" / f"{stem}.parquet", ledger.folder / "parsed" / f"{stem}.rejected.parquet"


def parse(
    connection: Connection, home: Home, ledger: Ledger, entry: Entry, path: Path, negatives: list[str]
) -> Entry:
    """Stores the rows of the file at `path`, and counts them. `negatives` are those of earlier intakes."""
    columns, outcomes = home.register.columns, home.register.outcomes
    arrived = datetime.fromisoformat(entry.arrived).date()
    if outcomes and entry.kind == "outcomes":
        fields = outcome_fields(outcomes, columns)
        reading = read_table(connection, home, path, fields, "parsed", name=entry.name, arrived=arrived)
    else:
        if columns.negative is None and negatives and set(map(label_key, columns.positive)) != {"1"}:
            columns = columns.model_copy(update={"negative": tuple(negatives)})
        fields = register_fields(columns)
        reading = read_register_rows(connection, home, path, fields, "parsed", entry.name, arrived)
        ledger.negatives = sorted({*ledger.negatives, *reading.negatives})
        _check_currency(ledger, entry, reading.currency)
    rows, rejected = parsed_paths(ledger, entry)
    write_parquet(connection, rows, "from parsed")
    if reading.rejected:
        write_parquet(
            connection, rejected, f"select {literal(entry.name)} as file, * from {reading.rejected_table}"
        )
    ((newest,),) = connection.execute(f"select max({CLOCKS[entry.kind]}) from {scan([rows])}").fetchall()
    return replace(
        entry,
        read=reading.read,
        rejected=reading.rejected,
        currency=reading.currency,
        newest=newest and newest.isoformat(),
    )


def _check_currency(ledger: Ledger, entry: Entry, currency: str) -> None:
    for other in ledger.deliveries("register"):
        if currency and other.currency not in ("", currency):
            raise FileRefusal(
                f"its amounts are in {currency}, and those of {other.name} in {other.currency}",
                rates_remedy("[register.columns]"),
                entry.name,
            )
