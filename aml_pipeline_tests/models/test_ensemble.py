from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from aml_pipeline.config.loading import parse_settings
from aml_pipeline.errors import Refusal
from aml_pipeline.evaluation.attribution import neutralise, score_drops
from aml_pipeline.evaluation.metrics import pr_auc
from aml_pipeline.models.encoding import digest
from aml_pipeline.models.ensemble import Ensemble, fit_blend, typical_values
from aml_pipeline.models.fitting import fit_member
from aml_pipeline.models.registry import MEMBERS, family
from aml_pipeline_tests.datasets import QUICK, labelled_rows

TRAIN, VALIDATION, TEST = labelled_rows(1500), labelled_rows(800, seed=1), labelled_rows(1500, seed=2)


@pytest.fixture(scope="module")
def ensemble():
    fits = {name: fit_member(name, TRAIN, VALIDATION, QUICK) for name in MEMBERS}
    margins = pd.DataFrame({name: fit.validation_margins for name, fit in fits.items()})
    blend = fit_blend(margins, VALIDATION.label, VALIDATION.weight, QUICK)
    return Ensemble({name: fit.model for name, fit in fits.items()}, blend, typical_values(TRAIN))


def test_every_score_is_calibrated_on_new_rows(ensemble):
    scores = ensemble.score(TEST.features)
    assert list(scores) == ["score", *(f"score_{name}" for name in MEMBERS)]
    assert (scores.sum() / TEST.positives).between(1 / 1.5, 1.5).all()
    assert pr_auc(TEST.label, scores["score"]) > 0.6


def test_a_saved_ensemble_scores_any_batch_alike_and_holds_no_category(ensemble, tmp_path):
    ensemble.save(tmp_path)
    loaded = Ensemble.load(tmp_path)
    some = TEST.features[loaded.columns][5::37]
    pd.testing.assert_frame_equal(loaded.score(some), ensemble.score(TEST.features)[5::37], check_exact=True)
    assert {path.name for path in tmp_path.iterdir()} == {"ensemble.json", *MEMBERS}
    assert loaded.typical == ensemble.typical


def test_typical_values_are_the_negatives():
    features = pd.DataFrame(
        {"n": [1, 2, 9, 99, 99], "gappy": [1, np.nan, np.nan, 1, 1], "bank": ["a", "a", "b", "b", "b"]}
    )
    rows = replace(TRAIN, features=features, label=[0, 0, 0, 1, 1], weight=np.ones(5))
    assert typical_values(rows) == {"n": 2, "gappy": None, "bank": digest("a")}


def test_neutralising_the_top_three_reasons_lowers_the_score_most(ensemble):
    def score(rows):
        return ensemble.score(rows)["score"].to_numpy()

    queued = TEST.features.iloc[np.argsort(-score(TEST.features))[:20]]
    drops = score_drops(score, queued, {name: [name] for name in ensemble.columns}, ensemble.typical)

    def without(places):
        ranked = {row: drops.loc[row].sort_values(ascending=False).index[places] for row in queued.index}
        return score(
            pd.concat(neutralise(queued.loc[[row]], ranked[row], ensemble.typical) for row in ranked)
        )

    assert (without(slice(3)) < without(slice(3, 6))).all()
    assert without(slice(3)).mean() < 0.25 * score(queued).mean()


def test_validation_margins_come_from_before_the_refit():
    fit = fit_member("lightgbm", TRAIN, VALIDATION, QUICK)
    before = family("lightgbm").fit(TRAIN, None, QUICK).margin(VALIDATION.features)
    after = family("lightgbm").fit(TRAIN.concat(VALIDATION), None, QUICK).margin(TEST.features)
    np.testing.assert_array_equal(fit.validation_margins, before)
    np.testing.assert_array_equal(fit.model.margin(TEST.features), after)


def test_the_paper_recipe_never_refits():
    fit = fit_member("lightgbm", TRAIN, VALIDATION, replace(QUICK, recipe="paper"))
    np.testing.assert_array_equal(fit.model.margin(VALIDATION.features), fit.validation_margins)


def test_a_refit_samples_validation_negatives_as_training_did():
    sampled = replace(TRAIN, weight=np.where(TRAIN.label, 1.0, 4.0))
    facts = fit_member("lightgbm", sampled, VALIDATION, QUICK).facts
    assert facts["positives"] == TRAIN.positives + VALIDATION.positives
    added_negatives = facts["rows"] - len(TRAIN) - VALIDATION.positives
    assert added_negatives == pytest.approx((~VALIDATION.label).sum() / 4, rel=0.2)


def test_members_are_checked_and_ordered():
    chosen = parse_settings({"models": {"members": ["tabnet", "catboost", "tabnet"]}}).models.members
    assert chosen == ("catboost", "tabnet")
    for members in ([], ["lightgmb"]):
        with pytest.raises(Refusal, match="one or more of catboost"):
            parse_settings({"models": {"members": members}})
