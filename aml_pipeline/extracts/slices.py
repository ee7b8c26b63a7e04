"""Resolving duplicates and corrections between deliveries, and writing the months that they touch."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from aml_pipeline.extracts.contract import PROVENANCE, transaction_columns
from aml_pipeline.extracts.deliveries import parsed_paths
from aml_pipeline.extracts.ledger import Entry, FileKind, Ledger, MonthSlice
from aml_pipeline.home import Home
from aml_pipeline.months import span_of
from aml_pipeline.store.engine import Connection, bind, define, scan
from aml_pipeline.store.partitions import digest, write_parquet
from aml_pipeline.store.sql import render


def merge_register(connection: Connection, home: Home, ledger: Ledger, merged: int) -> None:
    """Lays the deliveries after the first `merged` ones over the months that those have made."""
    deliveries = ledger.deliveries("register")
    if not merged:
        ledger.months = {}
    if merged == len(deliveries):
        return
    # Of the history only the ids are scanned, to find the few files that know the new ones.
    involved = list(range(merged, len(deliveries)))
    _bind_deliveries(connection, "incoming", ledger, deliveries, involved)
    if merged:
        _bind_deliveries(connection, "earlier", ledger, deliveries, range(merged))
        involved += [
            row[0] for row in connection.execute(render("extracts/overlapping_deliveries")).fetchall()
        ]
    _bind_deliveries(connection, "delivered", ledger, deliveries, involved)
    timeline = list(_timeline(deliveries))
    has_news = [newest > reached for newest, reached in timeline]
    # A file of corrections holds only old rows, yet it was written after everything that came before it.
    as_of = [datetime.fromisoformat(max(newest, reached)) if newest else None for newest, reached in timeline]
    query = render("extracts/redelivered_messages", merged=merged, has_news=has_news)
    _create(connection, "redelivered", query)
    _create(connection, "resolved", render("extracts/resolved_rows", merged=merged, as_of=as_of))
    _account(connection, ledger, "register", merged, render("extracts/register_counts"))

    names = [*transaction_columns(home.register.columns), *PROVENANCE]
    for (month,) in connection.execute(render("extracts/touched_months")).fetchall():
        if old := ledger.months.pop(month, None):
            bind(connection, "stored", [old.path])
        path = ledger.folder / "register" / f"{month}.{ledger.generation}.parquet"
        query = render("extracts/register_month", names=names, span=span_of(month), has_stored=bool(old))
        write_parquet(connection, path, query)
        summary = render("extracts/register_digest", rows=scan([path]))
        ((rows, newest, total),) = connection.execute(summary).fetchall()
        if rows:
            ledger.months[month] = MonthSlice(digest(names, total), rows, newest, path)
    ledger.months = dict(sorted(ledger.months.items()))


def merge_outcomes(connection: Connection, ledger: Ledger) -> None:
    """Outcomes are few, so all are resolved again. Only the months that differ are written."""
    deliveries, before = ledger.deliveries("outcomes"), ledger.outcome_months
    ledger.outcome_months = {}
    if not deliveries or not ledger.read_with["outcomes"]:
        return
    _bind_deliveries(connection, "delivered", ledger, deliveries, range(len(deliveries)))
    _create(connection, "decisions", render("extracts/decisions"))
    _account(connection, ledger, "outcomes", 0, render("extracts/outcome_counts"))
    for month, rows, newest, total in connection.execute(render("extracts/outcome_digests")).fetchall():
        if month in before and before[month].digest == digest(total):
            ledger.outcome_months[month] = before[month]
            continue
        path = ledger.folder / "outcomes" / f"{month}.{ledger.generation}.parquet"
        write_parquet(connection, path, render("extracts/outcome_month", span=span_of(month)))
        ledger.outcome_months[month] = MonthSlice(digest(total), rows, newest, path)


def write_rejected(connection: Connection, ledger: Ledger) -> None:
    entries = [e for e in ledger.files if e.in_force and e.rejected and ledger.read_with[e.kind]]
    if entries:
        bind(connection, "rejected", [parsed_paths(ledger, entry)[1] for entry in entries])
    write_parquet(connection, ledger.rejected_path, render("extracts/all_rejected_rows", any=bool(entries)))


def _timeline(deliveries: Sequence[Entry]) -> Iterator[tuple[str, str]]:
    """For each delivery, its newest report time and the newest one delivered before it, in ISO form."""
    reached = ""
    for entry in deliveries:
        yield entry.newest or "", reached
        reached = max(reached, min(entry.newest or "", entry.arrived))


def _bind_deliveries(
    connection: Connection, name: str, ledger: Ledger, deliveries: Sequence[Entry], chosen: Sequence[int]
) -> None:
    """Names the rows of the chosen deliveries, each with its `delivery`: its place in the order."""
    rows = scan(parsed_paths(ledger, deliveries[index])[0] for index in chosen)
    define(connection, name, render("extracts/delivered_rows", rows=rows, deliveries=list(chosen)))


def _create(connection: Connection, table: str, query: str) -> None:
    connection.execute(f"create or replace temporary table {table} as {query}")


def _account(connection: Connection, ledger: Ledger, kind: FileKind, first: int, query: str) -> None:
    """Enters the counts of the deliveries from `first` on."""
    counts = {delivery: rest for delivery, *rest in connection.execute(query).fetchall()}
    for delivery, entry in list(enumerate(ledger.deliveries(kind)))[first:]:
        accepted, duplicates, corrections, outdated = counts.get(delivery, (0, 0, 0, 0))
        counted = replace(
            entry, accepted=accepted, duplicates=duplicates, corrections=corrections, outdated=outdated
        )
        ledger.files[ledger.files.index(entry)] = counted
