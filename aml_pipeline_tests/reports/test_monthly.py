import pandas as pd
import pytest

from aml_pipeline.reports.monthly.card import what_is_predicted
from aml_pipeline.reports.monthly.evidence import summarise
from aml_pipeline_tests.homes import make_home


def one_day():
    """Of 100 rows, the top-scored and the fourth are positive, and the second has no label."""
    label = pd.Series([True, None, False, True, *[False] * 96], dtype="boolean")
    score = [0.9, 0.8, 0.2, 0.15, *(0.0009 - place * 1e-6 for place in range(96))]
    return pd.DataFrame({"label": label, "score": score, "amount": [*range(99), 0.5], "day": "2025-06-01"})


def test_unlabelled_rows_take_up_budget_but_not_calibration():
    summary = summarise(one_day().assign(amount=lambda rows: rows["amount"].mask(rows.index == 3, 1000)))
    budgets = pd.DataFrame(summary["budgets"]).set_index("share")
    counts = ["reviewed", "caught", "by_amount", "threshold"]
    assert list(budgets.loc[0.02, counts]) == [2, 1, 1, 0.8]
    assert list(budgets.loc[0.05, counts[:3]]) == [5, 2, 1]
    bands = pd.DataFrame(summary["bands"])
    assert list(bands["rows"]) == [96, 2, 1]
    assert list(bands["positives"]) == [0, 1, 1]
    assert list(bands["expected"][1:]) == pytest.approx([0.35, 0.9])


def test_a_month_without_labels_has_no_figures():
    summary = summarise(one_day().assign(label=pd.Series([None] * 100, dtype="boolean")))
    assert (summary["bands"], summary["amount_pr_auc"]) == ([], None)
    assert {budget["positives"] for budget in summary["budgets"]} == {0}


@pytest.mark.parametrize(
    ("changes", "said", "unsaid"),
    [
        ({}, "filed as suspended", "verdict"),
        ({"columns": {"label": ""}, "outcomes": {"unreviewed": "unknown"}}, "verdict", "suspended"),
    ],
)
def test_the_card_says_what_the_label_means(tmp_path, changes, said, unsaid):
    home = make_home(tmp_path, register={"preset": "fm1", "first_month": "2025-01"} | changes)
    text = " ".join(what_is_predicted(home.register))
    assert said in text
    assert unsaid not in text
