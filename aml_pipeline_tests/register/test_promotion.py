import pandas as pd

from aml_pipeline.planning.inventory import Inventory
from aml_pipeline.register.health import problems
from aml_pipeline.register.pins import Pin, add_pin, all_pins
from aml_pipeline_tests.registers import (
    aml,
    champion,
    deliver,
    query,
    register_home,
    register_rows,
    run_steps,
    worklists,
)


def decision(home, month="2025-04"):
    return Inventory(home).facts("model_in_force", month)


def test_a_challenger_that_is_no_worse_takes_over(finished_home):
    april = decision(finished_home)
    assert (april["version"], april["incumbent"], april["decision"]) == (2, 1, "promoted")
    assert april["pr_auc_gain_low"] < april["pr_auc_gain"] < april["pr_auc_gain_high"]
    assert champion(finished_home) == 2


def test_a_clearly_worse_challenger_leaves_the_incumbent_in_force(home_copy):
    # April's model learns from labels that say nothing, and is judged on sound ones.
    rows = register_rows()
    old = rows[rows["occurred_at"] < "2025-02-22"]
    wrong = old[["id"]].assign(label=(old["amount"] < old["amount"].quantile(0.015)).astype(int))
    deliver(
        home_copy,
        wrong[wrong["label"] != old["label"]].assign(decided_at="2025-03-31 23:00"),
        "wrong.csv",
        "outcomes",
    )
    run_steps(home_copy, until="scores")
    assert (decision(home_copy)["finding"], decision(home_copy)["version"]) == ("worse", 1)
    assert champion(home_copy) == 1
    april = query(home_copy, "from scores where month = '2025-04'")
    assert set(zip(april["model_version"], april["version_in_force"], strict=True)) == {(3, 1)}
    assert (april["score"] != april["score_in_force"]).all()


def test_with_too_few_new_positives_the_comparison_is_inconclusive(home_copy):
    rows = register_rows()
    cleared = rows[(rows["occurred_at"] >= "2025-02-22") & (rows["label"] == 1)][5:]
    deliver(
        home_copy, cleared[["id"]].assign(label=0, decided_at="2025-03-31 23:00"), "cleared.csv", "outcomes"
    )
    run_steps(home_copy, until="model_in_force")
    april = decision(home_copy)
    assert april["checks"]["challenger_holds_up"]["message"].startswith("inconclusive")
    assert april["decision"] == "promoted"


def test_restating_an_old_month_never_moves_the_alias_back(home_copy):
    (home_copy.store / "model_in_force" / "2025-03.parquet").unlink()
    assert run_steps(home_copy, until="model_in_force") == [("model_in_force", "2025-03")]
    assert champion(home_copy) == 2


def test_a_roll_back_holds_until_it_is_released_and_goes_on_record(home_copy):
    aml(home_copy, "promote", 1, "--reason", "too many false alarms", "--by", "validation")
    assert champion(home_copy) == 1
    assert set(query(home_copy, "from review_queue")["model_version"]) == {1}
    assert [(pin.version, pin.by, pin.reason) for pin in all_pins(home_copy)] == [
        (1, "validation", "too many false alarms")
    ]
    add_pin(home_copy, Pin(version=None, from_month="2025-04", by="", reason="", at=home_copy.now()))
    run_steps(home_copy, until="model_in_force")
    assert champion(home_copy) == 2
    assert "The versions are: 1 (2025-03), 2 (2025-04)" in aml(home_copy, "promote", 9, expect=2)


def test_manual_promotion_issues_nothing_until_a_version_is_approved(tmp_path):
    home = register_home(tmp_path, register_rows(days=95), register={"promotion": "manual"})
    run_steps(home)
    assert decision(home, "2025-03")["decision"] == "awaiting approval"
    assert len(query(home, "from scores")) and not worklists(home)
    add_pin(home, Pin(version=1, from_month="2025-04", by="", reason="", at=home.now()))
    run_steps(home)
    assert champion(home) == 1
    assert list(problems(Inventory(home))) == []
    assert len(pd.concat(worklists(home).values())) == len(query(home, "from review_queue")) > 0
