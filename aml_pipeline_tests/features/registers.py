"""Small generated registers, full of ties, nulls, window edges and overruled labels."""

import random
from datetime import datetime, timedelta
from decimal import Decimal
from types import SimpleNamespace

import duckdb
import pyarrow as pa

from aml_pipeline.config.loading import parse_settings
from aml_pipeline.features.compute import features
from aml_pipeline.months import Span

SPAN = Span(datetime(2025, 7, 20), datetime(2025, 8, 10))
KEYS = (
    "sender",
    "recipient",
    "sender_bank",
    "recipient_bank",
    "sender_country",
    "recipient_country",
    "reporter_type",
)
COLUMNS = {role: role for role in (*KEYS, "occurred_at", "reported_at", "amount", "label")} | {
    "categorical": ["kind"],
    "numeric": ["fee"],
}
_SHARED = {
    "row_key": pa.string(),
    "reported_at": pa.timestamp("us"),
    "amount": pa.decimal128(18, 4),
} | dict.fromkeys(KEYS, pa.string())
_ROW = _SHARED | {
    "occurred_at": pa.timestamp("us"),
    "occurred_at_missing": pa.bool_(),
    "kind": pa.string(),
    "fee": pa.float64(),
}
_EVENT = _SHARED | {"label": pa.bool_(), "known_at": pa.timestamp("us")}


def make_register(columns=None, without=(), **keys):
    mapped = {role: name for role, name in (COLUMNS | (columns or {})).items() if role not in without}
    keys.setdefault("features", {"reporting_threshold": 1000})
    return parse_settings({"register": {"first_month": "2025-01", "columns": mapped, **keys}}).register_


def make_row(number, moment, sender, recipient, amount=100, **values):
    defaults = dict.fromkeys(_ROW) | {"occurred_at": moment, "occurred_at_missing": False}
    given = {"reported_at": moment, "sender": sender, "recipient": recipient, "amount": Decimal(amount)}
    return SimpleNamespace(**defaults | given | {"row_key": f"{number}#1"} | values)


def generate(seed):
    """Rows and label events. Times lie on a grid of half days, or a microsecond beside it."""
    draw = random.Random(seed)

    def pick(*values):
        return None if draw.random() < 0.06 else draw.choice(values)

    def moment(first_day, last_day):
        half_days = draw.randrange(2 * first_day, 2 * last_day)
        return SPAN.start + timedelta(hours=12 * half_days, microseconds=draw.choice([0, 0, 0, 0, 1, -1]))

    def circle(name, size):
        return [f"{name}{index}" for index in range(size)]

    regulars, ring, crowd = circle("regular", 7), circle("ring", 8), circle("crowd", 30)
    plan = [(moment(-200, 25), pick(*regulars, *crowd[:4]), pick(*regulars, *crowd[:4])) for _ in range(170)]
    plan += [(moment(-12, 25), pick(*regulars, "hub"), pick(*regulars, "hub")) for _ in range(60)]
    plan += [(moment(-6, 12), pick(*ring), pick(*ring)) for _ in range(70)]
    plan += [(moment(-5, 5), pick(*crowd, *ring), "hub") for _ in range(45)]
    plan += [(moment(0, 9), "hub", pick(*crowd, *ring)) for _ in range(45)]
    for index, days in enumerate((149, 150, 151)):
        for back in (days, 0):
            plan.append((SPAN.start + timedelta(days=2 - back), f"returning{index}", "ring0"))
    plan += draw.sample(plan, 15)

    rows, events = [], []
    for number, (time, sender, recipient) in enumerate(plan):
        row = make_row(
            number,
            time,
            sender,
            recipient,
            draw.choice(
                [
                    "0",
                    "-40.5",
                    "900",
                    "999.99",
                    "1000",
                    f"{draw.paretovariate(1) * 700:.2f}",
                    f"{draw.random() * 99:.4f}",
                ]
            ),
            sender_bank=pick("A", "B", "C"),
            recipient_bank=pick("A", "B"),
            sender_country=pick("KZ", "AE"),
            recipient_country=pick("KZ", "CY"),
            reporter_type=pick("011", "061"),
            kind=pick("wire", "wire", "wire", "cash"),
            fee=pick(0.5, 2.0),
            occurred_at=time - timedelta(hours=draw.choice([0, 5, 50])),
            occurred_at_missing=draw.random() < 0.1,
        )
        rows.append(row)
        for hours in draw.sample([0, 3, 24, 72, 168, 600], draw.choice([0, 1, 1, 1, 2, 3])):
            label = draw.choice([True, False, False, False, False, None])
            events.append(SimpleNamespace(**vars(row), label=label, known_at=time + timedelta(hours=hours)))
    return rows, events


def load(rows, events=(), threads=1, further=None):
    connection = duckdb.connect(config={"autoinstall_known_extensions": False, "threads": threads})
    for name, items, schema in (("transactions", rows, _ROW | (further or {})), ("labels", events, _EVENT)):
        connection.register(name, pa.Table.from_pylist([vars(item) for item in items], pa.schema(schema)))
    return connection


def by_row_key(relation):
    found = relation.to_arrow_table().to_pylist()
    keyed = {row.pop("row_key"): row for row in found}
    assert len(keyed) == len(found)
    return keyed


def compute(rows, events=(), register=None, span=SPAN, **options):
    with load(rows, events, **options) as connection:
        return by_row_key(connection.table(features(connection, register or make_register(), span)))
