import csv
from datetime import datetime
from decimal import Decimal

import openpyxl
import pandas as pd
import pytest

from aml_pipeline.reports import spreadsheet
from aml_pipeline.reports.spreadsheet import write_csv, write_workbook

TEXTS = ["=1+1", "+7", "-A1", "@SUM(A1)", "{=1}", "https://a.example", "<r>&</r>", "Қазақ, «Банк»\nАО", "007"]


def queue():
    return pd.DataFrame(
        {
            "id": ["000123456789", "-5"],
            "sender": ["000123456789", None],
            "day": pd.to_datetime(["2025-08-01", None]),
            "at": pd.to_datetime(["2025-08-01 14:05", "2025-08-02 00:00"]),
            "amount": [Decimal("-1234.5"), None],
            "score": [0.25, float("inf")],
            "rank": pd.array([1, None], "Int64"),
            "late": [True, False],
        }
    )


def csv_rows(path, delimiter=","):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, delimiter=delimiter))


def test_csv_keeps_ids_exact_and_shields_other_identifiers(tmp_path):
    write_csv(path := tmp_path / "queue.csv", queue())
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    assert csv_rows(path)[1:] == [
        [
            "000123456789",
            "\t000123456789",
            "2025-08-01",
            "2025-08-01 14:05:00",
            "-1234.5",
            "0.25",
            "1",
            "True",
        ],
        ["-5", "", "", "2025-08-02 00:00:00", "", "inf", "", "False"],
    ]


@pytest.mark.parametrize("delimiter", ",;")
def test_no_csv_field_starts_a_formula_whichever_separator_excel_expects(tmp_path, delimiter):
    texts = [*TEXTS, " =1", "\t=1", "a;=1+1;", "a\n=1+1"]
    write_csv(path := tmp_path / "queue.csv", pd.DataFrame({"id": texts, "=header": texts}))
    fields = [field for row in csv_rows(path, delimiter) for field in row]
    assert not [field for field in fields if field.lstrip().startswith(tuple("=+-@"))]
    assert [row[0].replace("'", "") for row in csv_rows(path)[1:]] == texts


def test_workbook_has_typed_cells_and_columns_to_fill_in(tmp_path):
    options = {
        "choices": {"verdict": ["да, верно", "нет"]},
        "date_inputs": ["decided"],
        "notes": ["=Read me"],
    }
    for name in ("a.xlsx", "b.xlsx"):
        write_workbook(tmp_path / name, queue(), sheet="Queue", **options)
    assert (tmp_path / "a.xlsx").read_bytes() == (tmp_path / "b.xlsx").read_bytes()

    book = openpyxl.load_workbook(tmp_path / "a.xlsx")
    sheet = book["Queue"]
    header, first, second = sheet.values
    assert header == (*queue(), "verdict", "decided")
    times = (datetime(2025, 8, 1), datetime(2025, 8, 1, 14, 5))
    assert first == ("000123456789", "000123456789", *times, -1234.5, 0.25, 1, True, None, None)
    assert second == ("-5", None, None, datetime(2025, 8, 2), None, "inf", None, False, None, None)
    assert (sheet.freeze_panes, sheet.auto_filter.ref) == ("B2", "A1:J3")
    verdict, decided = sheet.data_validations.dataValidation
    assert (str(verdict.sqref), verdict.formula1) == ("I2:I3", "Notes!$B$2:$B$3")
    assert (str(decided.sqref), decided.type, sheet["J2"].number_format) == ("J2:J3", "date", "yyyy-mm-dd")
    assert list(book["Notes"].values)[1:] == [("=Read me", "да, верно"), (None, "нет")]


def test_workbook_text_is_never_a_formula_link_or_markup(tmp_path):
    write_workbook(tmp_path / "a.xlsx", pd.DataFrame({"=header": TEXTS}), sheet="Queue")
    (cells,) = openpyxl.load_workbook(tmp_path / "a.xlsx").active.columns
    assert [(cell.value, cell.data_type, cell.hyperlink) for cell in cells] == [
        (text, "s", None) for text in ["=header", *TEXTS]
    ]


@pytest.mark.parametrize(("rows", "sheets"), [(0, 1), (3, 1), (7, 3)])
def test_rows_beyond_a_sheet_go_on_to_the_next(tmp_path, monkeypatch, rows, sheets):
    monkeypatch.setattr(spreadsheet, "ROWS_PER_SHEET", 3)
    write_workbook(tmp_path / "a.xlsx", pd.DataFrame({"rank": range(rows)}), sheet="Queue")
    book = openpyxl.load_workbook(tmp_path / "a.xlsx")
    assert len(book.worksheets) == sheets
    assert [rank for sheet in book for (rank,) in list(sheet.values)[1:]] == list(range(rows))
