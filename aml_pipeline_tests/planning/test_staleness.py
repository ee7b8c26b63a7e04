import pandas as pd
import pytest

from aml_pipeline.errors import Refusal
from aml_pipeline.planning.execution import materialise
from aml_pipeline.planning.step import code_version
from aml_pipeline.planning.task import Orchestration
from aml_pipeline.register.steps import register_steps
from aml_pipeline.store.engine import connect
from aml_pipeline_tests.registers import (
    change_settings,
    deliver,
    register_home,
    register_rows,
    run_steps,
    stale,
)

ROWS = register_rows()
FITTED = {"training_set", "interbank_graph", "bank_embeddings", "lightgbm", "ensemble"}


def test_nothing_is_stale_after_a_run_nor_when_a_file_comes_again(home_copy):
    deliver(home_copy, ROWS[::-1], "again.csv")
    assert stale(home_copy) == {}


def test_a_new_extract_rescores_its_month_and_leaves_the_model_alone(home_copy):
    deliver(home_copy, register_rows("2025-04-30", days=1, seed=1), "day.csv")
    found = stale(home_copy)
    assert found["party_flows"] == found["scores"] == ["2025-04"]
    assert not FITTED & set(found)


def test_a_corrected_row_makes_its_month_stale_and_the_models_that_learn_from_it(home_copy):
    row = ROWS[ROWS["occurred_at"] > "2025-03-10"].head(1)
    deliver(home_copy, pd.concat([row.assign(amount=1.0), ROWS.tail(1)]), "corrected.csv")
    found = stale(home_copy)
    assert found["transactions"] == ["2025-03"]
    assert found["scores"] == ["2025-03", "2025-04"]
    assert found["ensemble"] == ["2025-04"]


def test_a_late_outcome_counts_from_its_decision_and_not_from_its_row(home_copy):
    deliver(home_copy, ROWS.head(1)[["id"]].assign(label=1, decided_at="2025-04-02"), "late.csv", "outcomes")
    found = stale(home_copy)
    assert found["labels"] == found["known_risk"] == found["scores"] == ["2025-04"]
    assert not (FITTED | {"party_flows"}) & set(found)


def test_a_row_relabelled_by_a_new_extract_refits_no_earlier_model(home_copy):
    first = ROWS.head(1)
    deliver(home_copy, pd.concat([first.assign(label=1 - first["label"]), ROWS.tail(1)]), "states.csv")
    built = run_steps(home_copy, until="scores")
    assert ("labels", "2025-04") in built
    assert not FITTED & {step for step, month in built}


@pytest.mark.parametrize(
    ("changes", "first_stale"),
    [
        ({"register": {"queue": {"share": 0.1}}}, "review_queue"),
        ({"models": {"rounds": 41}}, "lightgbm"),
        ({"register": {"graph": {"q": 2}}}, "bank_embeddings"),
        ({"register": {"label_delay_days": 8}}, "labels"),
        ({"compute": {"memory_gb": 1}, "register": {"automation": {"wait_days": 1}}}, None),
    ],
)
def test_a_setting_makes_stale_only_what_reads_it(home_copy, changes, first_stale):
    assert next(iter(stale(change_settings(home_copy, **changes))), None) == first_stale


def test_a_step_says_which_input_is_missing(tmp_path):
    home = register_home(tmp_path, register_rows(days=40))
    assert stale(home)["transactions"] == ["2025-01", "2025-02"]
    step = next(step for step in register_steps(home) if step.name == "party_flows")
    with connect(home) as connection, pytest.raises(Refusal, match="needs transactions for 2025-01"):
        materialise(home, step, "2025-02", connection, Orchestration())


def test_a_querys_version_follows_the_macros_that_it_imports(tmp_path, monkeypatch):
    monkeypatch.setattr("aml_pipeline.planning.step.SQL_FOLDER", tmp_path)
    (tmp_path / "query.sql").write_text('{% import "macros.sql" as m %}')
    versions = set()
    for macros in ("one", "another"):
        (tmp_path / "macros.sql").write_text(macros)
        versions.add(code_version.__wrapped__((tmp_path / "query.sql",)))
    assert len(versions) == 2
