from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from aml_pipeline.config.alerts import AlertStudySettings
from aml_pipeline.models.options import FitOptions, ModelSettings
from aml_pipeline.triage.alerts import Alerts
from aml_pipeline.triage.findings import search_and_measure
from aml_pipeline.triage.folds import hold_out
from aml_pipeline.triage.grid_models import rubin
from aml_pipeline.triage.model import TriageModel
from aml_pipeline.triage.recipe import MEMBER_SETTINGS, Recipe
from aml_pipeline.triage.search import passes
from aml_pipeline.triage.validation import CrossValidation

OPTIONS = FitOptions(settings=ModelSettings(rounds=6))
SETTINGS = AlertStudySettings(tuning_trials=0, challengers=())


@pytest.mark.parametrize(
    ("gains", "accepted"),
    [
        ((0.0008, 0.0009, 0.0024), True),
        ((0.0007, 0.0002, 0.0009), False),
        ((0.01, 0.01, 0.0), False),
        ((0.01, 0.01), False),
    ],
)
def test_a_change_must_rise_enough_and_in_every_repeat(gains, accepted):
    assert passes(gains, 0.001) == accepted


def test_the_search_finds_the_signal_and_never_sees_the_held_out_alerts(tmp_path):
    random = np.random.default_rng(0)
    label = random.random(300) < 0.4
    columns = {
        "numbers: noise": random.random(300),
        "burst: flat": 1.0,
        "date: signal": random.normal(3.0 * label),
    }
    table = pd.DataFrame({"label": label, "customer": None, **columns})
    options = replace(OPTIONS, threads=2)
    found = search_and_measure(Alerts(table), "stratified", SETTINGS, options, tmp_path)
    ledger = found.ledger.set_index(["stage", "change"])["accepted"]
    assert not ledger["families", "Final burst"] and ledger["families", "Alert date"]
    assert (
        not ledger["families, re-test", "Final burst"] and not ledger["leave one out", "without Alert date"]
    )
    assert found.roc_auc.low > 0.75

    # With its kept fits the search resumes.
    kept = {path: path.stat().st_mtime_ns for path in tmp_path.iterdir()}
    resumed = search_and_measure(Alerts(table), "stratified", SETTINGS, options, tmp_path)
    assert {path: path.stat().st_mtime_ns for path in tmp_path.iterdir()} == kept
    assert resumed.recipe == found.recipe

    # Fitted afresh, with the held-out alerts' signal reversed, only the figure changes.
    table.loc[hold_out(table, "stratified", 0.25, 0).test, "date: signal"] *= -1
    again = search_and_measure(Alerts(table), "stratified", SETTINGS, options)
    pd.testing.assert_frame_equal(again.ledger, found.ledger, check_exact=True)
    assert again.recipe == found.recipe and again.roc_auc.high < 0.5


def test_a_model_of_everything_scores_each_alert_alone_and_keeps_no_text(alerts, tmp_path):
    train, test = alerts.take(np.arange(180)), alerts.take(np.arange(180, 240))
    simple = Recipe(("numbers", "notes"), tuple(MEMBER_SETTINGS), seeds=2, monotone=True)
    blend = CrossValidation(train, "stratified", OPTIONS).blend(simple)
    model = TriageModel.fit(
        train, replace(simple, families=tuple(alerts.families), selection=0.5), blend, OPTIONS
    )
    score = model.score(test)
    assert score[test.label].mean() > score[~test.label].mean() + 0.2

    model.save(tmp_path)
    loaded = TriageModel.load(tmp_path)
    np.testing.assert_array_equal(loaded.score(test), score)
    np.testing.assert_array_equal(loaded.score(test.take(np.array([7]))), score[[7]])
    texts = [str(array.tolist()) for state in loaded.states.values() for array in state.values()]
    texts += [*loaded.summary.index, *(path.read_text() for path in tmp_path.rglob("*.json"))]
    assert not any(word in text.lower() for text in texts for word in ("overpaid", "northmark"))


def test_rubins_rules_add_the_variance_between_imputations():
    pooled = rubin(np.array([[1.0], [2.0], [3.0]]), np.array([[0.5], [0.5], [2.0]])).iloc[0]
    assert (pooled["coefficient"], pooled["standard_error"] ** 2) == pytest.approx((2, 1 + 4 / 3))


def test_features_that_never_vary_score_a_half():
    table = pd.DataFrame({"label": np.arange(40) % 2 == 0, "numbers: flat": 1.0})
    assert CrossValidation(Alerts(table), "stratified", OPTIONS).out_of_fold(Recipe(("numbers",))).auc == 0.5
