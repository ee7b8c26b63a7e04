"""The one reader of users' tables: any supported file in, typed rows and rejected rows out."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date, timedelta
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from aml_pipeline.extracts import conventions
from aml_pipeline.extracts.contract import name_key
from aml_pipeline.extracts.conventions import Column
from aml_pipeline.extracts.fields import Field, FileRefusal, Reading, label_key, quoted
from aml_pipeline.extracts.formats.source import Picks, Source
from aml_pipeline.extracts.headers import column_names, locate
from aml_pipeline.extracts.sources import open_source
from aml_pipeline.home import Home
from aml_pipeline.store.engine import Connection, define
from aml_pipeline.store.sql import ident, render

__all__ = ["Field", "FileRefusal", "Reading", "header", "read_table"]

_GATHERED_BYTES = 2**27


def header(home: Home, path: Path, fields: Sequence[Field] = ()) -> list[str]:
    """The names of a file's columns. Fields that it is known to have help to find the header."""
    with open_source(home, path, path.name, fields) as source:
        return [name for name in column_names(source.header) if name]


def read_table(
    connection: Connection,
    home: Home,
    path: Path,
    fields: Sequence[Field],
    into: str,
    *,
    name: str | None = None,
    arrived: date | None = None,
) -> Reading:
    """Defines the view `into`, with `line` and a column for each field. Raises `FileRefusal`.

    `name` and `arrived` are for a stored copy: what the file was called, and when it came.
    """
    settings = home.settings.files
    latest = (arrived or home.now().date()) + timedelta(settings.max_days_ahead)
    with open_source(home, path, name or path.name, fields) as source:
        titles, positions = column_names(source.header), locate(source.header, fields)
        columns = [
            Column(f"c{index}", field, field.alternatives[0] if position is None else titles[position])
            for index, (field, position) in enumerate(zip(fields, positions, strict=True))
        ]
        picks = {c.key: (at, c.field) for c, at in zip(columns, positions, strict=True) if at is not None}
        _load_cells(connection, home, source, columns, picks)
        meanings = _settle(connection, home, columns, latest)

        context = {"columns": columns, "checked": f"{into}_checked"}
        query = render(
            "extracts/checked_rows",
            **context,
            zone=home.settings.home.time_zone,
            earliest=date(settings.earliest_year, 1, 1),
            latest=latest,
            empty_words=conventions.EMPTY_WORDS,
            refuse_rounded=settings.rounded_identifiers == "refuse",
        )
        connection.execute(f"create or replace temporary table {ident(f'{into}_checked')} as {query}")
        connection.execute("drop table cells")
        define(connection, into, render("extracts/accepted_rows", **context))
        define(connection, f"{into}_rejected", render("extracts/rejected_rows", **context))
        rows, rejected = _count(connection, home, columns, f"{into}_checked")

    labels = [meanings[column.key] for column in columns if column.field.kind == "label"]
    negatives = {label_key(text) for found in labels for text, meaning in found.items() if meaning is False}
    absent = tuple(column.field.name for column in columns if column.key not in picks)
    currency = max(column.currency for column in columns)
    return Reading(rows, rejected, f"{into}_rejected", absent, tuple(sorted(negatives)), currency)


def _load_cells(
    connection: Connection, home: Home, source: Source, columns: Sequence[Column], picks: Picks
) -> None:
    """Fills the table `cells`: `line`, `ragged`, and each column as trimmed text."""
    definitions = "".join(f", {column.key} varchar" for column in columns)
    connection.execute(f"create or replace temporary table cells (line bigint, ragged varchar{definitions})")
    for batch in _gathered(source.batches(picks)):
        types = {}
        for column in (column for column in columns if column.key in batch.column_names):
            cells = batch[column.key]
            types[column.key] = kind = _type_name(cells.type)
            column.typed = kind != "text" and (kind in ("time", "zoned")) == (column.field.kind == "time")
            if cells.type == pa.string():
                _check_length(home, column, cells, batch["line"])
                trimmed = pc.utf8_trim_whitespace(pc.utf8_trim(cells, "\0\u200b\ufeff"))
                batch = batch.set_column(batch.column_names.index(column.key), column.key, trimmed)
        connection.register("batch", _without_headers(batch, source.header, picks))
        query = render("extracts/cells", types=types, zone=home.settings.home.time_zone)
        connection.execute(f"insert into cells by name {query}")
        connection.unregister("batch")


def _gathered(batches: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """Joins batches of like columns: DuckDB takes small ones in at a sixth of the speed."""
    waiting: dict[pa.Schema, pa.Table] = {}
    for batch in filter(len, batches):
        earlier = [waiting.pop(batch.schema)] if batch.schema in waiting else []
        joined = pa.concat_tables([*earlier, batch])
        if joined.nbytes >= _GATHERED_BYTES:
            yield joined
        else:
            waiting[batch.schema] = joined
    yield from waiting.values()


def _without_headers(batch: pa.Table, header: Sequence[str], picks: Picks) -> pa.Table:
    """Joined exports repeat their header. Under one in another order, cells would take the wrong roles."""
    if (
        len(picks) < 2
        or "ragged" in batch.column_names
        or any(batch[key].type != pa.string() for key in picks)
    ):
        return batch
    names, own = set(map(name_key, header)) - {""}, [name_key(header[at]) for at, _ in picks.values()]
    # One column finds the few rows that are worth a closer look.
    probe = pc.replace_substring_regex(pc.utf8_lower(batch[next(iter(picks))]), r'[\s_"-]', "")
    repeats = []
    for row in batch.filter(pc.is_in(probe, pa.array(names))).to_pylist():
        found = [name_key((row[key] or "").strip('"')) for key in picks]
        if found == own:
            repeats.append(row["line"])
        elif sum(name in names for name in found) > len(found) / 2:
            raise FileRefusal(
                f"line {row['line']:,} is a second header, with other columns or in another order",
                "Save each part as a file of its own.",
            )
    return batch.filter(pc.invert(pc.is_in(batch["line"], pa.array(repeats)))) if repeats else batch


def _type_name(kind: pa.DataType) -> str:
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return "zoned" if getattr(kind, "tz", None) else "time"
    if pa.types.is_floating(kind):
        return "double" if kind == pa.float64() else "float"
    return "exact" if pa.types.is_integer(kind) or pa.types.is_decimal(kind) else "text"


def _check_length(home: Home, column: Column, cells: pa.ChunkedArray, lines: pa.ChunkedArray) -> None:
    limit = home.settings.files.max_field_length
    if (at := pc.index(pc.greater(pc.utf8_length(cells), limit), True).as_py()) >= 0:
        raise FileRefusal(
            f"column {column.title!r} has more than {limit:,} characters on line {lines[at].as_py():,}",
            "Correct the file, or raise max_field_length in [files].",
        )


def _settle(
    connection: Connection, home: Home, columns: Sequence[Column], latest: date
) -> dict[str, Mapping[str, object]]:
    """Settles the decimal marks, and registers a table `<key>_meanings` for each column that is looked up."""
    settings = home.settings.files
    written = [column for column in columns if not column.typed]
    numbers = [column for column in written if column.field.kind in ("amount", "number")]
    conventions.settle_numbers(connection, numbers, settings, any(c.field.rates for c in columns))
    times = [column for column in written if column.field.kind == "time"]
    meanings: dict[str, Mapping[str, object]] = {
        **conventions.settle_dates(connection, times, settings, latest)
    }
    types = {"time": pa.date32(), "label": pa.bool_(), "currency": pa.float64()}
    for column in columns:
        if column.field.kind == "label":
            meanings[column.key] = conventions.label_meanings(connection, column)
        elif column.field.kind == "currency":
            meanings[column.key] = conventions.currency_rates(connection, column)
        if (found := meanings.get(column.key)) is not None:
            table = {
                "spelling": pa.array(found.keys(), pa.string()),
                "meaning": pa.array(found.values(), types[column.field.kind]),
            }
            connection.register(f"{column.key}_meanings", pa.table(table))
    return meanings


def _count(connection: Connection, home: Home, columns: Sequence[Column], checked: str) -> tuple[int, int]:
    """The accepted and the rejected rows, unless the faults refuse the whole file."""
    tally = connection.execute(render("extracts/fault_counts", checked=checked)).fetchall()
    faults = [row for row in tally if row[0] is not None]
    read, rejected = sum(row[2] for row in tally), sum(row[2] for row in faults)
    by_key = {column.key: column for column in columns}
    for reason, key, _, line, cell, is_ambiguous in faults:
        if is_ambiguous:
            raise FileRefusal(reason, f"{quoted(cell)} is on line {line:,}. {_remedy(by_key[key].field)}")
    limit = home.settings.files.max_rejected_share
    if rejected > limit * read:
        reason, _, _, line, cell, _ = faults[0]
        example = f": {quoted(cell)}" if cell else ""
        raise FileRefusal(
            f"{rejected:,} of its {read:,} rows cannot be read, most often because {reason}",
            f"See line {line:,}{example}. Correct the file, or raise max_rejected_share in [files] "
            f"(now {limit:g}) to take its other rows.",
        )
    return read - rejected, rejected


def _remedy(field: Field) -> str:
    if field.kind == "label":
        return f"Add it to positive or negative in {field.section}."
    if field.kind == "currency":
        return f"Add it to rates in {field.section}."
    return (
        "Its digits are lost: export the column as text, or set "
        'rounded_identifiers = "empty" in [files] to read such cells as empty.'
    )
