import pandas as pd
import pytest

from aml_pipeline.errors import Refusal
from aml_pipeline.planning.inventory import Inventory
from aml_pipeline_tests.alert_homes import COLUMNS, alert_home, alert_rows, build, history_rows

ROWS = alert_rows(60, 10)


def test_labelled_alerts_decide_each_columns_kind(tmp_path):
    rows = ROWS.assign(branch=range(60), closed_by="someone")
    columns = COLUMNS | {"categorical": ["branch"], "ignore": ["closed_by"]}
    table = build(alert_home(tmp_path, rows, columns=columns), "alerts")
    assert {name for name in table if ": " in name} == {
        "numbers: refunds",
        "numbers: income",
        "flags: pep",
        "categories: region",
        "categories: branch",
        "notes: notes",
    }
    assert table["flags: pep"].tolist() == (rows["pep"] == "Y").tolist()
    assert table["label"].isna().sum() == 10


def test_unlabelled_alerts_among_numbered_ones_leave_the_labelled_as_they_were(tmp_path):
    def content(rows):
        home = alert_home(tmp_path, rows.drop(columns=["id", "raised"]), columns={"label": "escalated"})
        build(home, "labelled_alerts")
        return Inventory(home).content("labelled_alerts", None)

    assert content(ROWS[:50]) == content(pd.concat([ROWS[50:], ROWS[:50]])) != content(ROWS[1:])


@pytest.mark.parametrize(
    ("rows", "settings", "message"),
    [
        (
            pd.concat([ROWS, ROWS[3:4]]),
            {},
            "repeated alert ids.*'A0003' is on alerts.csv line 5 and .* line 62",
        ),
        (ROWS.replace({"escalated": {"1": "0"}}), {}, "needs both classes"),
        (ROWS.assign(escalated=["1"] * 4 + ["0"] * 56), {}, "Only 4 .* fewer than the 5 folds"),
        (ROWS.assign(refunds=[*range(59), "many"]), {}, "'refunds' is not a number"),
        (ROWS[["id", "raised", "escalated"]].assign(notes=ROWS["id"]), {}, "No feature varies"),
        (ROWS.drop(columns="escalated"), {}, "No file of alerts has a column 'escalated'"),
        (ROWS, {"columns": COLUMNS | {"ignore": ["closed"]}}, "no column 'closed'"),
        (
            ROWS,
            {"variables": {"v": {"function": "rank", "column": "region"}}},
            "not a numeric profile column",
        ),
        (ROWS[1:], {"history": history_rows(ROWS, 2)}, "unknown alerts.*'A0000'"),
        (ROWS, {"history": history_rows(ROWS, 2).assign(way="credit")}, "No transaction .* is incoming"),
    ],
)
def test_bad_input_is_refused_with_its_cause(tmp_path, rows, settings, message):
    with pytest.raises(Refusal, match=message):
        build(alert_home(tmp_path, rows, **settings), "alert_model")


def test_a_column_that_gives_the_label_away_is_named(tmp_path):
    rows = alert_rows()
    home = alert_home(tmp_path, rows.assign(report_filed=rows["escalated"]))
    build(home, "labelled_alerts")
    check = Inventory(home).facts("labelled_alerts")["checks"]["no_leaking_column"]
    assert not check["passed"] and "'report_filed'" in check["message"]


def test_notes_that_give_the_label_away_are_named_without_their_words(tmp_path):
    rows = alert_rows()
    closing = rows["escalated"].map({"1": "report filed", "0": "closed benign", "": ""})
    rows = rows.assign(closing=closing, refunds=1, notes=["address changed", "new card"] * 120)
    home = alert_home(tmp_path, rows, columns=COLUMNS | {"text": ["notes", "closing"]})
    build(home, "labelled_alerts")
    check = Inventory(home).facts("labelled_alerts")["checks"]["no_leaking_column"]
    assert not check["passed"] and check["message"].startswith("'closing' all but gives")
