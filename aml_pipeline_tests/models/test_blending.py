import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from aml_pipeline.config.models import ModelSettings
from aml_pipeline.errors import Refusal
from aml_pipeline.evaluation.metrics import confusion_matrix, pr_auc
from aml_pipeline.models.blending import Blend, fit_blend
from aml_pipeline.models.calibration import Platt
from aml_pipeline.models.options import FitOptions

DEFAULT = FitOptions(settings=ModelSettings(blend_trials=60))
PAPER = replace(DEFAULT, recipe="paper")


def predictions(positives, negatives, seed, sampling=1.0):
    """Two good members, a weak one, one that knows nothing and one that is constant."""
    random = np.random.default_rng(seed)
    label = np.arange(positives + negatives) < positives
    seen = 3.0 * label + random.normal(size=len(label))
    noise = {"best": 0.3, "good": 0.5, "weak": 2.0}
    margins = pd.DataFrame({name: seen + random.normal(0, size, len(label)) for name, size in noise.items()})
    margins = margins.assign(useless=random.normal(size=len(label)), constant=1.0)
    return margins, label, np.where(label, 1.0, 1 / sampling)


@pytest.mark.parametrize("seed", range(5))
def test_thirty_positives_give_a_calibrated_blend_as_good_as_its_best_member(seed):
    blend = fit_blend(*predictions(30, 1500, seed, sampling=0.25), DEFAULT)
    margins, label, _ = predictions(600, 120_000, seed=99)
    score = blend.scores(margins)["score"]
    assert pr_auc(label, score) > pr_auc(label, margins["best"]) - 0.01
    assert 1 / 1.5 < score.sum() / label.sum() < 1.5
    assert sum(blend.weights.values()) == pytest.approx(1)


def test_the_paper_blend_is_a_weighted_sum_of_calibrated_probabilities_with_the_best_f1():
    margins, label, weight = predictions(30, 600, seed=0)
    blend = fit_blend(margins, label, weight, PAPER)
    scores = blend.scores(margins)
    expected = sum(share * scores[f"score_{name}"] for name, share in blend.weights.items())
    np.testing.assert_allclose(scores["score"], expected)
    best = max(confusion_matrix(label, scores["score"], cut).f1 for cut in scores["score"])
    assert confusion_matrix(label, scores["score"], blend.threshold).f1 == best


def test_the_paper_blend_ignores_earlier_months():
    margins, label, weight = predictions(30, 600, seed=0)
    current = np.arange(len(label)) % 2 == 0
    alone = fit_blend(margins[current], label[current], weight[current], PAPER)
    assert fit_blend(margins, label, weight, PAPER, current) == alone


@pytest.mark.parametrize("options", [DEFAULT, PAPER])
def test_a_blend_repeats_and_survives_json(options):
    blend = fit_blend(*predictions(10, 200, seed=0), options)
    assert Blend.from_json(json.loads(json.dumps(blend.to_json()))) == blend
    assert fit_blend(*predictions(10, 200, seed=0), options) == blend


def test_perfect_separation_is_not_certainty():
    label = np.arange(1000) < 5
    margins = pd.DataFrame({"only": 40.0 * label + np.linspace(0, 1, 1000)})
    score = fit_blend(margins, label, np.ones(1000), DEFAULT).scores(margins)["score"]
    assert score[label].between(0.5, 0.95).all()
    assert score[~label].between(1e-5, 0.01).all()


def test_useless_members_give_the_base_rate():
    margins, label, weight = predictions(50, 1000, seed=0, sampling=0.1)
    margins = margins[["constant"]].assign(backwards=-margins["best"])
    score = fit_blend(margins, label, weight, DEFAULT).scores(margins)["score"]
    np.testing.assert_allclose(score, 50 / 10_050, rtol=0.05)


def test_platt_recovers_a_known_line_from_a_sample_of_negatives():
    random = np.random.default_rng(0)
    margin = random.normal(size=200_000)
    label = 1.5 * margin - 4 + random.logistic(size=len(margin)) > 0
    kept = label | (random.random(len(margin)) < 0.1)
    line = Platt.fit(margin[kept], label[kept], np.where(label, 1.0, 10.0)[kept])
    assert (line.slope, line.intercept) == pytest.approx((1.5, -4), abs=0.07)


def test_validation_without_positives_is_refused():
    with pytest.raises(Refusal, match="0 positives"):
        fit_blend(*predictions(0, 50, seed=0), DEFAULT)
