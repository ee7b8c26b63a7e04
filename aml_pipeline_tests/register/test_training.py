from datetime import datetime

import duckdb
import pandas as pd
import pytest

from aml_pipeline.config.loading import parse_settings
from aml_pipeline.config.register import TrainingSettings
from aml_pipeline.errors import Refusal
from aml_pipeline.features.families import active_features
from aml_pipeline.planning.inventory import Inventory
from aml_pipeline.register.calendar import not_scored
from aml_pipeline.register.training import leak_audit, validation_start
from aml_pipeline_tests.registers import (
    aml,
    change_settings,
    deliver,
    query,
    register_home,
    register_rows,
    run_steps,
)


@pytest.mark.parametrize(
    ("positives", "expected"),
    [
        ([5] * 100, "2025-03-14"),  # 28 days hold enough
        ([1] * 100, "2025-03-09"),  # widened to a third of the positives
        ([4] * 50 + [1] * 50, "2025-03-02"),  # widened to 40 positives
        ([0] * 90 + [2] * 10, "2025-04-06"),  # narrowed, so that training keeps half
        ([0] * 99 + [30], None),
    ],
)
def test_the_validation_window_widens_to_hold_positives(positives, expected):
    days = pd.DataFrame(
        {"report_day": pd.date_range("2025-01-01", periods=100), "positives": positives, "negatives": 50}
    )
    start = validation_start(days, datetime(2025, 4, 11), TrainingSettings())
    assert start == (expected and datetime.fromisoformat(expected))


def test_the_sample_holds_every_due_positive_and_stands_for_every_due_negative(finished_home):
    sample = pd.read_parquet(finished_home.store / "training_set" / "2025-04.parquet")
    rows = register_rows()
    due = rows[rows["occurred_at"] < "2025-03-25"]
    assert set(sample.loc[sample["label"], "row_key"]) == set(due.loc[due["label"] == 1, "id"] + "#1")
    assert sample["reported_at"].max() < pd.Timestamp("2025-03-25")
    assert len(sample) < len(due) / 2
    assert sample["weight"].sum() == pytest.approx(len(due), rel=0.08)


def test_a_row_decided_early_stays_out_of_training_until_its_delay_has_passed(tmp_path):
    rows = register_rows(days=62)
    home = register_home(tmp_path, rows)
    undue = rows[rows["occurred_at"].between("2025-02-23", "2025-02-27")]
    deliver(home, undue[["id"]].assign(label=1, decided_at="2025-02-27"), "verdicts.csv", "outcomes")
    run_steps(home, until="training_set")
    assert query(home, "select max(reported_at) from training_set").iloc[0, 0] < pd.Timestamp("2025-02-22")


def test_a_month_with_too_few_known_positives_is_warm_up_and_says_so(tmp_path):
    register = {"first_scored_month": "2025-01", "training": {"min_positives": 500}}
    home = register_home(tmp_path, register_rows(days=40), register=register)
    built = run_steps(home)
    assert not {"lightgbm", "scores"} & {step for step, month in built}
    assert not_scored(Inventory(home), "2025-02") == "warm-up: 24 known positives, 500 needed"
    assert not (home.root / "mlflow").exists()


def test_a_leak_stops_training_until_it_is_dropped_or_accepted(tmp_path):
    rows = register_rows(days=62)
    rows["case_file"] = rows["label"].map({1: "opened", 0: None})
    rows["crosses_border"] = (rows["label"] == 1) | (rows.index % 3 == 0)
    home = register_home(
        tmp_path, rows, register={"columns": {"categorical": ["case_file", "crosses_border"]}}
    )
    run_steps(home, until="party_history")
    message = aml(home, "run", expect=2)
    assert 'drop = ["case_file"]' in message and 'accepted_leaks = ["case_file"]' in message
    assert "crosses_border" not in message
    with pytest.raises(Refusal, match="case_file all but gives the label"):
        run_steps(home)

    for remedy in (
        {"training": {"accepted_leaks": ["case_file"]}},
        {"training": {"accepted_leaks": []}, "features": {"drop": ["case_file"]}},
    ):
        home = change_settings(home, register=remedy)
        run_steps(home, until="training_set")
        assert Inventory(home).facts("training_set", "2025-03")["checks"]["leak_audit"]["passed"]


@pytest.mark.parametrize(
    ("role", "unmapped"),
    [
        ("recipient", {"sender": "", "recipient": ""}),
        ("occurred_at", {"occurred_at": "filed", "reported_at": ""}),
    ],
)
def test_a_role_that_is_empty_on_positives_leaks_until_it_is_unmapped_or_accepted(role, unmapped):
    columns = {"reported_at": "filed", "sender": "from", "recipient": "to", "occurred_at": "when"}
    columns |= {"amount": "amount", "label": "flag", "sender_bank": "from bank", "recipient_bank": "to bank"}
    rows = pd.DataFrame({"row_key": range(400), "reported_at": 0, "sender": "secret", "weight": 1.0})
    rows["label"] = rows["row_key"] % 20 == 0
    rows["recipient"] = rows["sender"].mask(rows["label"] & (role == "recipient"))
    rows["occurred_at_missing"] = rows["label"] & (role == "occurred_at")

    def audit(changes, **keys):
        settings = {"first_month": "2025-01", "columns": columns | changes, **keys}
        register = parse_settings({"register": settings}).register_
        fields = {feature.name: 0 for feature in active_features(register) if feature.raw_input}
        with duckdb.connect(config={"autoinstall_known_extensions": False, "threads": 1}) as connection:
            connection.register("transactions", rows)
            sample = rows[["row_key", "reported_at", "label", "weight"]].assign(**fields)
            connection.register("training_sample", sample)
            return leak_audit(connection, register)

    message = audit({})["message"]
    assert " and ".join(f'{key} = "{value}"' for key, value in unmapped.items()) in message
    assert f'accepted_leaks = ["{role}"]' in message
    assert "secret" not in message and "drop" not in message
    assert audit(unmapped)["passed"]
    assert 'sender = ""' not in audit({"sender_bank": "", "recipient_bank": ""})["message"]
    assert audit({}, training={"accepted_leaks": [role]})["passed"]
