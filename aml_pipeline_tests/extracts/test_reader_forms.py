"""A table written in any mix of the forms that people use is read back equal."""

import csv
import gzip
import io
import random
from datetime import UTC, datetime, timedelta, timezone
from decimal import Decimal
from zoneinfo import ZoneInfo

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from aml_pipeline.extracts.reader import Field, read_table
from aml_pipeline.store.engine import connect
from aml_pipeline_tests.homes import make_home

ZONE = ZoneInfo("Asia/Almaty")
FIELDS = [
    Field("party", "PARTY_CODE", "party", digits=12),
    Field("at", "Report Date", "time", empty="reject"),
    Field("amount", "Amount", "amount", empty="reject"),
    Field("bank", "Bank", "bank"),
    Field("state", "State", "label", positive=("3",), negative=("1", "2")),
    Field("flag", "Flag", "label"),
    Field("note", "Note"),
]
NOTES = ["plain", "a,b;c|d\te", 'say "so"', "two\nlines", "Қазақ тілі", "=1+1", "'; --", "007", None]
TIMES = [
    lambda t: t.strftime("%d.%m.%Y %H:%M"),
    lambda t: t.strftime("%d.%m.%y %H:%M:%S"),
    lambda t: t.strftime("%Y/%m/%d %H:%M"),
    lambda t: t.strftime("%d/%m/%Y %H:%M"),
    lambda t: t.strftime("%m/%d/%y %I:%M %p"),
    lambda t: t.strftime("%d-%b-%y %H:%M"),
    lambda t: t.strftime("%B %d, %Y %H:%M:%S.000"),
    lambda t: t.isoformat(),
    lambda t: t.replace(tzinfo=ZONE).astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ"),
    lambda t: t.replace(tzinfo=ZONE).astimezone(timezone(-timedelta(hours=3, minutes=30))).isoformat(),
]
AMOUNTS = [
    str,
    lambda a: f"{a:,}",
    lambda a: str(a).replace(".", ","),
    lambda a: f"{a:,}".replace(",", " ").replace(".", ","),
    lambda a: f"{a:,}".replace(",", "\xa0").replace(".", ","),
    lambda a: f"{a:,}".translate(str.maketrans(",.", ".,")),
]
BANKS = ["АО «Банк {}»", 'ао  "банк {}"', " АО БАНК {} ", "АО“Банк {}”"]
FLAGS = [("1", "0"), ("Y", "n"), ("TRUE", "False"), ("1.0", " 0 ")]


def table(rng):
    times = [datetime(2025, 1, 31, 12, 5), datetime(2025, 3, 4)]
    times += [datetime(2025, 1, 1) + timedelta(minutes=rng.randrange(500_000)) for _ in range(10)]
    return [
        (
            f"{rng.randrange(1, 10 ** rng.choice([9, 12])):012}",
            at,
            Decimal(rng.randrange(10 ** rng.randint(1, 13))).scaleb(-2),
            f"ао банк {rng.randrange(5)}",
            rng.choice([True, False, None]),
            rng.random() < 0.5,
            rng.choice(NOTES),
        )
        for at in times
    ]


def spell(rows, rng, typed):
    """The header and the cells, with the columns shuffled among others."""
    time, amount, flags = rng.choice(TIMES), rng.choice(AMOUNTS), rng.choice(FLAGS)
    state, drops_zeros = rng.choice(["{}", "{}.0", " {} "]), rng.random() < 0.5
    cells = [
        [
            int(party) if typed else party.lstrip("0") if drops_zeros else party,
            at if typed else time(at),
            float(value) if typed else amount(value),
            rng.choice(BANKS).format(bank[-1]),
            None if label is None else state.format(3 if label else rng.choice([1, 2])),
            flag if typed else flags[not flag],
            note,
            "more",
            None,
        ]
        for party, at, value, bank, label, flag, note in rows
    ]
    recase = rng.choice([str, str.upper, str.lower, lambda name: f" {name.replace(' ', '_')} "])
    names = [*(recase(field.column) for field in FIELDS), "extra", ""]
    order = rng.sample(range(len(names)), len(names))
    return [[row[place] for place in order] for row in (names, *cells)]


def with_clutter(grid, rng):
    titles = rng.choice([[], [["Register, January"], []], [["Unit:", "7"], [None] * 9]])
    at = rng.randrange(1, len(grid))
    return [*titles, *grid[:at], *rng.choice([[], [[]], [[None] * 9, []]]), *grid[at:]]


def write_text(folder, rows, rng):
    delimiter, ending = rng.choice(",;\t|"), rng.choice(["\n", "\r\n", "\r"])
    text = io.StringIO()
    text.write(rng.choice(["", f"sep={delimiter}\n"]))
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    grid = with_clutter(spell(rows, rng, typed=False), rng)
    csv.writer(text, delimiter=delimiter, lineterminator="\n", quoting=quoting).writerows(grid)
    data = (
        text.getvalue().replace("\n", ending).encode(rng.choice(["utf-8", "utf-8-sig", "utf-16", "kz1048"]))
    )
    path = folder / rng.choice(["t.csv", "t.TSV", "t.txt", "t.csv.gz"])
    path.write_bytes(gzip.compress(data) if path.suffix == ".gz" else data)
    return path


def write_workbook(folder, rows, rng):
    book = openpyxl.Workbook()
    book.active.append(["A cover sheet"])
    sheet, margin = book.create_sheet(), [None] * rng.randrange(2)
    for row in with_clutter(spell(rows, rng, typed=rng.random() < 0.5), rng):
        sheet.append(margin + row)
    for cell in (cell for row in sheet for cell in row if cell.data_type == "f"):
        cell.data_type = "s"
    book.save(folder / "t.xlsx")
    return folder / "t.xlsx"


def write_parquet(folder, rows, rng):
    names, *cells = spell(rows, rng, typed=rng.random() < 0.5)
    columns = [pa.array(column) for column in zip(*cells, strict=True)]
    pq.write_table(pa.table(columns, names), folder / "t.parquet")
    return folder / "t.parquet"


@pytest.mark.parametrize(
    ("write", "seed"),
    [(write_text, seed) for seed in range(30)]
    + [(write, seed) for write in (write_workbook, write_parquet) for seed in range(6)],
)
def test_a_table_in_any_form_is_read_back_equal(tmp_path, write, seed):
    rng = random.Random(seed)
    rows = table(rng)
    home = make_home(tmp_path, home={"time_zone": "Asia/Almaty"}, files={"code_page": "kz1048"})
    with connect(home) as connection:
        connection.execute(f"set timezone = '{rng.choice(['UTC', 'America/Lima'])}'")
        reading = read_table(connection, home, write(tmp_path, rows, rng), FIELDS, "found")
        assert connection.execute("select * exclude (line) from found order by line").fetchall() == rows
    assert reading.read == len(rows)
