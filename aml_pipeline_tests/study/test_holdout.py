"""What the study's fits may see."""

from dataclasses import replace
from datetime import timedelta

import numpy as np
import pandas as pd
import pytest

from aml_pipeline.errors import Refusal
from aml_pipeline.features.families import active_features
from aml_pipeline.planning.inventory import Inventory
from aml_pipeline.planning.task import Orchestration
from aml_pipeline.store.engine import connect
from aml_pipeline.study.fits import vectors_of
from aml_pipeline.study.holdout import Holdout
from aml_pipeline.study.judging import Judge
from aml_pipeline.study.running import run_study
from aml_pipeline.study.trials import plan_of
from aml_pipeline_tests.registers import deliver, register_home, register_rows, run_steps


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """Dates without times, a bank that comes late, doubtful columns and a verdict after the cut-off."""
    rows = register_rows(days=31, per_day=120)
    rows["occurred_at"] = rows["occurred_at"].dt.floor("D")
    rows.loc[rows["occurred_at"] >= "2025-01-23", "sender_bank"] = "latecomer"
    rows["code"] = np.where(rows["label"], "suspended", "plain")
    rows["remark"] = rows["code"]
    register = {
        "last_month": "2025-01",
        "label_delay_days": 1,
        "columns": {"doubtful": ["code", "remark"]},
        "training": {"min_positives": 5},
    }
    home = register_home(tmp_path_factory.mktemp("holdout"), rows, register=register)
    verdict = {"id": [rows["id"][rows["label"] == 1].iloc[0]], "label": [0], "decided_at": ["2025-01-30"]}
    deliver(home, pd.DataFrame(verdict), "late.csv", "outcomes")
    run_steps(home, until="known_risk")
    return home


@pytest.fixture
def holdout(home):
    with connect(home) as connection:
        yield Holdout(Inventory(home), connection, Orchestration())


def changed(home, **register):
    settings = home.settings.model_copy(update={"register_": home.register.model_copy(update=register)})
    return replace(home, settings=settings)


def test_no_instant_straddles_two_parts(holdout):
    parts = holdout.parts
    assert (parts["last_report"][:-1].to_numpy() < parts["first_report"][1:].to_numpy()).all()
    assert (parts["all_rows"] / 3720).tolist() == pytest.approx([0.7, 0.15, 0.15], abs=0.04)
    assert parts["all_rows"].sum() == 3720


def test_a_fit_sees_the_labels_of_the_cut_off_and_the_test_part_is_whole(holdout, home):
    rows, train = holdout.rows(home.register), holdout.parts.iloc[0]
    assert rows.sample["reported_at"].max() < holdout.split.test_start - timedelta(days=1)
    # The late verdict has cleared one positive since.
    assert rows.sample.query("not is_validation")["label"].sum() == train["positives"] + 1
    assert rows.test["row_key"].tolist() == holdout.test_rows["row_key"].tolist()
    assert len(rows.test) == holdout.parts["all_rows"].iloc[-1]


def test_the_graph_holds_training_rows_alone_and_random_vectors_cover_the_same_banks(holdout, home):
    assert holdout.embedding.lookup(["harbour trust", "latecomer"])[1].tolist() == [False, True]
    control = next(trial for trial in plan_of(home.register, False).trials if trial.vectors == "random")
    random = vectors_of(holdout, control)
    assert np.array_equal(random.keys, holdout.embedding.keys)
    assert abs(np.corrcoef(random.vectors.ravel(), holdout.embedding.vectors.ravel())[0, 1]) < 0.2


def test_a_doubtful_column_is_let_in_alone_and_the_other_features_stay(holdout, home):
    doubt, _ = plan_of(home.register, False).doubts
    own, switched = holdout.rows(home.register).sample, holdout.rows(doubt.switched.register).sample
    assert (doubt.name, doubt.in_use) == ("code", False)
    assert (switched["input_code"] == "suspended").equals(own["label"])
    assert not any("remark" in feature.description for feature in active_features(doubt.switched.register))
    # The column also gets a chain of its own, ahead of the one that follows all payments.
    assert switched["chain_3_length"].equals(own["chain_2_length"])
    others = [name for name in own if not name.startswith("chain_2")]
    pd.testing.assert_frame_equal(switched[others], own[others])


def test_without_banks_there_are_no_embeddings_and_no_controls(home):
    columns = home.register.columns.model_copy(update={"sender_bank": None, "recipient_bank": None})
    plan = plan_of(changed(home, columns=columns).register, True)
    assert not plan.controls and {trial.vectors for trial in plan.trials} == {"none"}


def test_too_few_labels_are_refused(home):
    training = home.register.training.model_copy(update={"min_positives": 500})
    for register, message in [({"training": training}, "500 positives"), ({"label_delay_days": 9}, "delay")]:
        with connect(home) as connection, pytest.raises(Refusal, match=message):
            Holdout(Inventory(changed(home, **register)), connection, Orchestration())


def test_stale_tables_are_refused(home):
    with connect(home) as connection, pytest.raises(Refusal, match="labels, which is missing or stale"):
        run_study(changed(home, label_delay_days=2), connection, Orchestration(), print)


def test_a_lead_that_rests_on_one_party_is_not_called_real():
    number = np.arange(2000)
    label = number % 50 == 0
    party = np.where(label & (number >= 500), -1, number)
    rows = pd.DataFrame({"label": pd.array(label), "party": party, "report_week": number % 37})
    plain = np.random.default_rng(0).random(2000)
    judge = Judge(rows, {"plain": plain, "one": plain + (party < 0), "all": plain + label}, True, 0)
    assert judge.intervals("one", "plain")["rows_low"] > 0
    assert judge.gap("one", "plain")["verdict"] == "not separable"
    assert judge.gap("all", "plain")["verdict"] == "better"
