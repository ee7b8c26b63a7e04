import gzip
import zipfile
from datetime import UTC, datetime
from decimal import Decimal

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from aml_pipeline.extracts.formats import delimited
from aml_pipeline.extracts.reader import Field, FileRefusal, header, read_table
from aml_pipeline.store.engine import connect
from aml_pipeline_tests.homes import make_home

ID = Field("id", "id", "identifier", empty="reject")
AMOUNT = Field("amount", "amount", "amount", empty="reject")


def read(folder, content, fields, name="file.csv", zone="UTC", **files):
    """The accepted and the rejected rows, each with its line."""
    home = make_home(folder, home={"time_zone": zone}, files=files)
    if content is not None:
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    with connect(home) as connection:
        reading = read_table(connection, home, folder / name, fields, "found")
        tables = ("found", reading.rejected_table)
        return [connection.execute(f"from {table} order by line").fetchall() for table in tables]


def values(folder, kind, cells, **files):
    """Each cell's value, or None where its row is rejected."""
    text = "n;value\n" + "".join(f"1;{cell}\n" for cell in cells)
    found = dict(read(folder, text, [Field("value", "value", kind)], **{"max_rejected_share": 1} | files)[0])
    return [found.get(line + 2) for line in range(len(cells))]


def save_workbook(path, *sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for place, value in rows.items():
            sheet[place] = value
    book.save(path)


def test_times(tmp_path):
    cases = {
        "31 января 2025 г.": datetime(2025, 1, 31),
        "5 қаңтар 2025 9:05": datetime(2025, 1, 5, 9, 5),
        "Fri, Jan 31st, 2025 12:05 am": datetime(2025, 1, 31, 0, 5),
        "20250131": datetime(2025, 1, 31),
        "03.04.25": datetime(2025, 4, 3),
        "2025-07-01T12:00:00.5+0530": datetime(2025, 7, 1, 8, 30, 0, 500_000),
        "2025-01-01 12:00 UTC": datetime(2025, 1, 1, 13),
        "2025-01-01 12:00-03": datetime(2025, 1, 1, 16),
    } | dict.fromkeys(
        ["31.02.2025", "2025-01-01 25:00", "2025-01-01 10:00 EST", "45688", "1900-01-01", "9999-12-31", "1.2"]
    )
    assert values(tmp_path, "time", list(cases), zone="Europe/Paris") == list(cases.values())


def test_amounts(tmp_path):
    cases = {
        "1,234": "1234",
        "$1,234.50": "1234.5",
        "(12.50)": "-12.5",
        "12.5-": "-12.5",
        "1'234.5": "1234.5",
        "5.689852347E7": "56898523.47",
        "99999999999999.99": "99999999999999.99",
    } | dict.fromkeys(["12,34", "1,23,4", "12 34", "1_000", "inf", "1e400", "1e14", "0x10", "5 MLN", "12%"])
    assert values(tmp_path, "amount", list(cases)) == [text and Decimal(text) for text in cases.values()]


def test_identifiers_stay_text_and_placeholders_are_unknown(tmp_path):
    cells = ["007", "8000E1234", "123.0", '"=""0311"""', "'=1+1", "000", "#REF!"]
    assert values(tmp_path, "party", cells) == ["007", "8000E1234", "123", "0311", "=1+1", None, None]


@pytest.mark.parametrize(
    ("kind", "cell", "setting", "settled", "value"),
    [
        ("time", "03/04/2025", "date_order", "month_first", datetime(2025, 3, 4)),
        ("time", "25-01-15", "date_order", "year_first", datetime(2025, 1, 15)),
        ("amount", "1,234", "decimal_mark", ",", Decimal("1.234")),
        ("number", "1.234", "decimal_mark", ",", 1234),
        ("party", "8.5E+11", "rounded_identifiers", "empty", None),
    ],
)
def test_what_is_ambiguous_is_refused_until_a_setting_settles_it(
    tmp_path, kind, cell, setting, settled, value
):
    with pytest.raises(FileRefusal) as refusal:
        values(tmp_path, kind, [cell])
    assert all(part in str(refusal.value) for part in ("file.csv", "'value'", cell, setting))
    assert cell not in refusal.value.safe
    assert values(tmp_path, kind, [cell], **{setting: settled}) == [value]


def test_codes_that_a_spreadsheet_took_for_numbers(tmp_path):
    text = "type;code;place\n311.0;7.0;40\n6,062;1.10;1234\n6\xa0062;07;Kz\n"
    places = [Field(kind, "place", kind, digits=3) for kind in ("bank", "country")]
    rows, _ = read(tmp_path, text, [Field("type", "type", digits=4), Field("code", "code"), *places])
    assert rows == [
        (2, "0311", "7", "040", "040"),
        (3, "6062", "1.10", "1234", "1234"),
        (4, "6062", "07", "kz", "KZ"),
    ]


def test_utf_8_is_never_taken_for_the_code_page(tmp_path):
    text = "id;date;amount;sender;bank\n0;2025-01-01;0.37;charset=cp1252;bank €5"
    assert read(tmp_path, text, [Field("bank", "bank")])[0] == [(2, "bank €5")]


def test_the_last_row_settles_the_first(tmp_path):
    assert values(tmp_path, "time", ["03/04/2025"] * 3000 + ["04/13/2025"])[0] == datetime(2025, 3, 4)
    assert values(tmp_path, "number", ["1,234"] * 3000 + ["1,5"])[0] == 1.234


def test_a_year_that_may_come_first_is_not_guessed(tmp_path):
    with pytest.raises(FileRefusal, match=r"'25/01/15' may have the year first.*date_order"):
        values(tmp_path, "time", ["25/01/15", "25/01/16"])
    assert values(tmp_path, "time", ["15/01/25", "16/01/25"])[0] == datetime(2025, 1, 15)


def test_dates_that_a_spreadsheet_has_swapped_are_refused(tmp_path):
    fields = [Field("at", "at", "time")]
    save_workbook(tmp_path / "a.xlsx", {"A1": "at", "A2": datetime(2025, 3, 4), "A3": "13/04/2025"})
    with pytest.raises(FileRefusal, match="swapped day and month"):
        read(tmp_path, None, fields, "a.xlsx")
    save_workbook(tmp_path / "a.xlsx", {"A1": "at", "A2": datetime(2025, 4, 3), "A3": "13/04/2025"})
    assert len(read(tmp_path, None, fields, "a.xlsx")[0]) == 2


def test_a_second_header_must_match_the_first(tmp_path):
    joined = 'id,amount\n1,5\n\ufeff"ID",Amount \n2,6\n'
    assert read(tmp_path, joined, [ID, AMOUNT]) == [[(2, "1", 5), (4, "2", 6)], []]
    with pytest.raises(FileRefusal, match="line 3 is a second header"):
        read(tmp_path, "id,amount\n1,5\namount,id\n6,2\n", [ID, AMOUNT], max_rejected_share=1)


def test_a_setting_rejects_what_contradicts_it(tmp_path):
    assert values(tmp_path, "time", ["04/13/2025"], date_order="day_first") == [None]


def test_an_unknown_label_or_a_second_currency_refuses_the_file(tmp_path):
    with pytest.raises(FileRefusal, match=r"'maybe' is on line 3.*positive or negative"):
        values(tmp_path, "label", ["1", "maybe"])
    with pytest.raises(FileRefusal, match="several currencies"):
        values(tmp_path, "amount", ["$5", "5 €"])


def test_lines_count_titles_blanks_breaks_and_ragged_rows(tmp_path):
    text = 'Title\n\nid,amount,note\na,1,"x\ny"\n\nb,2\nc,oops,\n"d\n",4,,5\n,,\nid,amount,note\ne,5,\n,6,\n'
    rows, rejected = read(tmp_path, text, [ID, AMOUNT], max_rejected_share=1)
    assert rows == [(4, "a", 1), (13, "e", 5)]
    assert rejected == [
        (7, "the row does not have the header's number of cells", "b,2"),
        (8, "column 'amount' is not a number, or is too large", '{"id":"c","amount":"oops"}'),
        (9, "the row does not have the header's number of cells", '"d\n",4,,5'),
        (14, "column 'id' is empty", '{"id":null,"amount":"6"}'),
    ]


def test_lines_are_right_across_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_MB", 1)
    text, line = ["id,amount,note\n"], 2
    for number in range(12_000):
        text.append(f"{line}\n" if number % 997 == 0 else f'{line},1,"{"x" * 200}{chr(10) * (number % 3)}"\n')
        line += text[-1].count("\n")
    rows, rejected = read(tmp_path, "".join(text), [ID, AMOUNT])
    assert (len(rows), len(rejected)) == (11_987, 13)
    assert all(str(line) == id_ for line, id_, _ in rows)
    assert all(str(line) == content for line, _, content in rejected)


@pytest.mark.parametrize("broken", ['b,2,"open', 'b,"2,open'])
def test_an_unclosed_quotation_mark_cannot_hide_rows(tmp_path, broken):
    with pytest.raises(FileRefusal, match="line 3 is not closed"):
        read(tmp_path, f"id,amount,note\na,1,x\n{broken}\nc,3,y\nd,4,z\n", [ID, AMOUNT], max_rejected_share=1)


def test_two_stray_quotation_marks_cannot_hide_a_row_in_a_name(tmp_path):
    with pytest.raises(FileRefusal, match="line 2 is not closed"):
        read(tmp_path, 'id,amount,bank\na,1,"x\nb,2,y"\n', [ID, AMOUNT, Field("bank", "bank", "bank")])


def test_a_quoted_note_may_look_like_rows(tmp_path):
    assert read(tmp_path, 'id,amount,note\na,1,"see\nb,2,c\nd,3,e"\n', [ID, AMOUNT])[0] == [(2, "a", 1)]


def test_rows_may_end_with_a_delimiter_but_not_spill(tmp_path):
    rows, rejected = read(tmp_path, "id,amount\n" + "a,1,\n" * 200 + "b,1,234\n", [ID, AMOUNT])
    assert (len(rows), [row[0] for row in rejected]) == (200, [202])


def test_too_many_rejected_rows_refuse_the_file(tmp_path):
    assert len(read(tmp_path, "id,amount\n" + "a,1\n" * 99 + "b,secret\n", [ID, AMOUNT])[1]) == 1
    with pytest.raises(FileRefusal, match=r"1 of its 99 rows.*line 100: 'secret'") as refusal:
        read(tmp_path, "id,amount\n" + "a,1\n" * 98 + "b,secret\n", [ID, AMOUNT])
    assert "secret" not in refusal.value.safe


def test_a_missing_or_repeated_column_is_named(tmp_path):
    with pytest.raises(FileRefusal, match=r"no column 'amount'.*nearest is 'amuont'"):
        read(tmp_path, "id,amuont\na,1\n", [ID, AMOUNT])
    with pytest.raises(FileRefusal, match=r'"amount\.0" for the first'):
        read(tmp_path, "id,amount,Amount\na,1,2\n", [ID, AMOUNT])
    assert read(tmp_path, None, [Field("amount", "amount.1", "amount")])[0] == [(2, 2)]


def test_header_passes_over_titles(tmp_path):
    (tmp_path / "a.csv").write_text("Report, 2025\n\nid;Account;Account;sum\n1;2;3;4,5\n")
    assert header(make_home(tmp_path), tmp_path / "a.csv") == ["id", "Account", "Account.1", "sum"]


def test_parquet_types_lose_nothing_silently(tmp_path):
    table = {"id": [7.0], "amount": [1.234], "at": [datetime(2025, 1, 1, tzinfo=UTC)], "big": [2.0**60]}
    pq.write_table(pa.table(table), tmp_path / "a.parquet")
    rows, _ = read(tmp_path, None, [ID, AMOUNT, Field("at", "at", "time")], "a.parquet", "Asia/Tokyo")
    assert rows == [(1, "7", Decimal("1.234"), datetime(2025, 1, 1, 9))]
    with pytest.raises(FileRefusal, match="rounded"):
        read(tmp_path, None, [Field("id", "big", "identifier")], "a.parquet")


def test_workbook_lines_are_row_numbers_and_its_numbers_are_never_ambiguous(tmp_path):
    sheet = {"B3": "id", "C3": "amount", "B5": 850101300123, "C5": 1.234}
    save_workbook(tmp_path / "a.xlsx", sheet)
    assert read(tmp_path, None, [ID, AMOUNT], "a.xlsx")[0] == [(5, "850101300123", Decimal("1.234"))]
    save_workbook(tmp_path / "a.xlsx", sheet, sheet | {"C5": 2})
    with pytest.raises(FileRefusal, match="several of its sheets"):
        read(tmp_path, None, [ID, AMOUNT], "a.xlsx")
    assert read(tmp_path, None, [ID, AMOUNT], "a.xlsx", sheet="Sheet2")[0][0][2] == 2


def test_a_far_off_cell_is_refused_before_the_sheet_is_loaded(tmp_path):
    save_workbook(tmp_path / "a.xlsx", {"A1": "id", "XFD1048576": 1})
    with pytest.raises(FileRefusal, match="max_cells"):
        read(tmp_path, None, [ID], "a.xlsx")


def test_one_long_text_in_many_cells_is_refused_before_it_is_spelt_out(tmp_path):
    text, rows = "x" * 30_000, 20_000
    ids = pa.DictionaryArray.from_arrays([0] * rows, [text])
    pq.write_table(pa.table({"id": ids}), tmp_path / "a.parquet", store_schema=False)
    with zipfile.ZipFile(tmp_path / "a.xlsx", "w") as book:
        book.writestr("xl/sharedStrings.xml", f"<sst><si/><si><t>{text}</t></si></sst>")
        book.writestr("xl/worksheets/sheet1.xml", '<row><c t="s"><v>1</v></c></row>' * rows)
    for name in ("a.parquet", "a.xlsx"):
        with pytest.raises(FileRefusal, match="max_expansion"):
            read(tmp_path, None, [ID], name)


@pytest.mark.parametrize("encoding", ["DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY", "PLAIN"])
def test_parquet_text_without_a_dictionary_is_read(tmp_path, encoding):
    table = pa.table({"id": ["a", "b"]})
    pq.write_table(table, tmp_path / "a.parquet", use_dictionary=False, column_encoding=encoding)
    assert read(tmp_path, None, [ID], "a.parquet")[0] == [(1, "a"), (2, "b")]


BAD_FILES = {
    "max_file_mb": ("a.csv", lambda: b"id\n" + b"1\n" * 2**20, {"max_file_mb": 1}),
    "max_expansion": ("a.csv.gz", lambda: gzip.compress(bytes(2**20)) * 5000, {"max_expansion": 5}),
    "max_columns": ("a.csv", lambda: b"id" + b",x" * 2000, {}),
    "max_field_length": ("a.csv", lambda: b"id,x\n" + b"9" * 200_000 + b",1\n", {}),
    "longer than 8 MB": ("a.csv", lambda: b"id,x\n1,2\n" + b"9" * 20_000_000 + b",1\n", {}),
    "is empty": ("a.csv", lambda: b"", {}),
    "whole gzip": ("a.csv.gz", lambda: gzip.compress(b"id\n1\n")[:-5], {}),
    "whole Parquet": ("a.parquet", lambda: b"PAR1 and no more", {}),
    "whole xlsx": ("a.xlsx", lambda: b"id\n1\n", {}),
    "code_page": ("a.csv", lambda: b"id\n\x81\x8d\xff\n", {}),
    "byte-order mark": ("a.csv", lambda: "id,amount\n1,5\n".encode("utf-16-le"), {}),
    "format": ("a.pdf", lambda: b"id\n1\n", {}),
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_a_damaged_or_oversized_file_is_refused_clearly(tmp_path, cause):
    name, content, files = BAD_FILES[cause]
    with pytest.raises(FileRefusal, match=f"{name} is refused.*{cause}"):
        read(tmp_path, content(), [ID], name, **files)
    assert not any((tmp_path / ".scratch").iterdir())
