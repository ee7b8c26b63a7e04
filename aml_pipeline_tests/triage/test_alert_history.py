import numpy as np
import pandas as pd
import pytest

from aml_pipeline.errors import Refusal
from aml_pipeline.home import Home
from aml_pipeline.planning.inventory import Inventory
from aml_pipeline.synthetic.alerts import write_alerts
from aml_pipeline_tests.alert_homes import HISTORY_COLUMNS, alert_home, build

ALERTS = pd.DataFrame(
    {"id": ["a", "b", "c"], "raised": "2025-03-01", "escalated": ["1", "0", ""], "notes": ""}
)
HISTORY = pd.DataFrame(
    [
        ("a", "2025-01-10 09:00", "in", "transfer", 1000),
        ("a", "2025-01-10 09:30", "out", "cash", 980),
        ("a", "2025-01-12 08:00", "out", "transfer", 1010),
        ("a", "2025-02-26 12:00", "out", "transfer", 10),
        *(("a", f"2025-02-28 23:5{minute}", "in", "cash", 7) for minute in range(5)),
        ("a", "2025-03-02 00:00", "in", "cash", 1_000_000),
        ("b", "2025-03-01 18:00", "in", "transfer", 5),
    ],
    columns=["id", "at", "way", "kind", "amount"],
)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return alert_home(tmp_path_factory.mktemp("history"), ALERTS, HISTORY)


@pytest.fixture(scope="module")
def features(home):
    return build(home, "alert_features").set_index("id")


def test_the_families_match_a_history_worked_by_hand(features):
    expected = {
        "amounts: number of transactions (all)": 4,
        "amounts: mean amount (outgoing transfer)": 510,
        "amounts: median amount (all)": 990,
        "amounts: deviation of amounts (outgoing)": np.std([980, 1010, 10], ddof=1),
        "amounts: share of transactions (all cash)": 0.25,
        "rhythm: number of active days": 3,
        "rhythm: transactions on the busiest day": 2,
        "rhythm: days since the last transaction": 2.5,
        "burst: size of the final burst": 5,
        "burst: mean amount in the burst": 7,
        "behaviour: payments that pass a receipt on within 1 h": 1,
        "behaviour: payments that pass a receipt on within 72 h": 2,
        "behaviour: cash withdrawals within 1 h of a receipt": 1,
        "windows: number of transactions in the last 7 days": 1,
        "windows: largest amount 30 to 90 days before (all)": 1010,
        "contrasts: level of the last transaction": np.log(11),
        "contrasts: share of the history below the level of the burst": 0,
        "interactions: level over incoming transfer (outgoing transfer)": np.log(np.sqrt(1011 * 11) / 1001),
        "exponentials: log mean of exp level (all)": np.log(751),
        "date: weekday of the alert": 6,
    }
    assert features.loc["a", list(expected)].to_dict() == pytest.approx(expected, abs=1e-3)


def test_transactions_after_the_alerts_date_are_left_out_and_counted(home, features):
    facts = Inventory(home).facts("alert_features")
    assert (facts["transactions"], facts["late_transactions"], facts["without_history"]) == (10, 1, 1)
    assert features.at["a", "amounts: largest amount (all)"] == 1010
    assert features.at["b", "amounts: number of transactions (all)"] == 1
    assert features.loc["c"].filter(like="amounts: ").isna().all()


def test_other_alerts_and_the_order_of_rows_change_no_feature(tmp_path, features):
    other = pd.DataFrame([("c", "2025-02-01 10:00", "in", "crypto", -3)] * 20, columns=HISTORY.columns)
    again = build(alert_home(tmp_path, ALERTS, pd.concat([other, HISTORY[::-1]])), "alert_features")
    pd.testing.assert_frame_equal(
        again.set_index("id").loc[["a", "b"]], features.loc[["a", "b"]], check_exact=True
    )


def test_a_history_needs_no_direction_or_type(tmp_path):
    columns = {"alert_id": "id", "occurred_at": "at", "amount": "amount"}
    table = build(alert_home(tmp_path, ALERTS, HISTORY, history_columns=columns), "alert_features")
    assert table.at[0, "amounts: mean amount (all)"] == 750


def test_the_stand_in_has_the_stated_proportions_under_its_preset(tmp_path):
    write_alerts(tmp_path, 100)
    (tmp_path / "aml.toml").write_text('[compute]\nthreads = 1\n[alerts]\npreset = "uzbek"\n')
    table = build(Home.open(tmp_path), "alert_features")
    assert table["label"].isna().sum() == 30
    assert table["amounts: share of transactions (incoming)"].mean() == pytest.approx(0.757, abs=0.02)
    assert table["amounts: share of transactions (all karta)"].mean() == pytest.approx(0.538, abs=0.02)
    assert table["burst: size of the final burst"].mean() == pytest.approx(39, abs=5)
    assert table["amounts: smallest amount (all)"].mean() < 0


def test_directions_that_no_labelled_alert_has_are_refused_until_they_are_listed(tmp_path):
    new = [("c", "2025-02-01 10:00", way, "cash", 3) for way in ("Credit", "debit")]
    history = pd.concat([HISTORY, pd.DataFrame(new, columns=HISTORY.columns)])
    with pytest.raises(Refusal, match=r"under incoming or outgoing.*'credit', 'debit'"):
        build(alert_home(tmp_path, ALERTS, history), "alert_features")
    columns = HISTORY_COLUMNS | {"incoming": ["in", "credit"], "outgoing": ["Debit"]}
    table = build(alert_home(tmp_path, ALERTS, history, history_columns=columns), "alert_features")
    assert table.at[2, "amounts: share of transactions (incoming)"] == 0.5


@pytest.mark.parametrize(
    ("timed", "settings", "sees_the_day"),
    [
        ("a", {}, False),
        ("c", {}, True),
        ("c", {"midnight": "instant"}, False),
        ("a", {"midnight": "whole_day"}, True),
    ],
)
def test_labelled_alerts_or_the_setting_decide_what_midnight_means(tmp_path, timed, settings, sees_the_day):
    alerts = ALERTS.assign(raised=np.where(ALERTS["id"] == timed, "2025-03-01 09:00", "2025-03-01 00:00"))
    table = build(alert_home(tmp_path, alerts, HISTORY, **settings), "alert_features").set_index("id")
    assert pd.notna(table.at["b", "amounts: largest amount (all)"]) == sees_the_day
