"""Reading a register file into the contract's columns."""

from dataclasses import replace
from datetime import date
from pathlib import Path

from aml_pipeline.config.extracts import RegisterColumns
from aml_pipeline.extracts.contract import ROLES
from aml_pipeline.extracts.fields import Field, Kind, Reading
from aml_pipeline.extracts.reader import read_table
from aml_pipeline.home import Home
from aml_pipeline.store.engine import Connection, define
from aml_pipeline.store.sql import render

_KINDS: dict[str, Kind] = {
    "id": "identifier",
    "reported_at": "time",
    "occurred_at": "time",
    "amount": "amount",
    "amount_currency": "currency",
    "sender": "party",
    "recipient": "party",
    "sender_bank": "bank",
    "recipient_bank": "bank",
    "sender_country": "country",
    "recipient_country": "country",
    "reporter_type": "text",
    "label": "label",
}


def register_fields(columns: RegisterColumns) -> list[Field]:
    def field(name: str, column: str, kind: Kind) -> Field:
        names = (column, *columns.also_named.get(column, ()))
        digits = columns.digits.get(name, columns.digits.get(column))
        return Field(name, names, kind, digits=digits, section="[register.columns]")

    clock = "reported_at" if columns.reported_at else "occurred_at"
    fields = []
    for role in filter(columns.maps, (*ROLES, "amount_currency")):
        unmap = "" if role in ("occurred_at", "amount") else f', or set {role} = "" to do without'
        fields.append(
            replace(
                field(role, getattr(columns, role), _KINDS[role]),
                empty="reject" if role in ("id", clock, "amount", "amount_currency") else "null",
                placeholders=columns.placeholders,
                positive=columns.positive,
                negative=columns.negative,
                rates=columns.rates,
                remedy=f"In [register.columns], name the right column for {role}{unmap}.",
            )
        )
    for name, column in columns.inputs.items():
        further = field(name, column, "number" if column in columns.numeric else "text")
        fields.append(replace(further, required=column in (*columns.categorical, *columns.numeric)))
    return fields


def read_register_file(connection: Connection, home: Home, path: Path, into: str) -> Reading:
    """Defines the view `into`, with the contract's columns, `file` and `line`. The label may be absent."""
    fields = [
        replace(field, required=False) if field.kind == "label" else field
        for field in register_fields(home.register.columns)
    ]
    return read_register_rows(connection, home, path, fields, into, path.name)


def read_register_rows(
    connection: Connection,
    home: Home,
    path: Path,
    fields: list[Field],
    into: str,
    name: str,
    arrived: date | None = None,
) -> Reading:
    reading = read_table(connection, home, path, fields, f"{into}_typed", name=name, arrived=arrived)
    query = render("extracts/register_rows", typed=f"{into}_typed", columns=home.register.columns, file=name)
    define(connection, into, query)
    return reading
