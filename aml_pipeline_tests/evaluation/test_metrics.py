import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import average_precision_score, roc_auc_score

from aml_pipeline.evaluation import metrics

LABEL = [1, 0, 1, 0, 0, 1]
SCORE = [0.9, 0.8, 0.7, 0.7, 0.2, 0.1]


def test_areas_by_hand():
    assert metrics.pr_auc(LABEL, SCORE) == pytest.approx((1 / 1 + 2 / 4 + 3 / 6) / 3)
    assert metrics.roc_auc(LABEL, SCORE) == pytest.approx((3 + 1.5 + 0) / 9)
    assert metrics.pr_auc(LABEL, SCORE, [1, 10, 1, 10, 10, 1]) == pytest.approx((1 + 2 / 22 + 3 / 33) / 3)


def test_curve_threshold_and_confusion_by_hand():
    assert metrics.pr_curve(LABEL, SCORE).to_dict("list") == {
        "threshold": [0.9, 0.7, 0.1],
        "precision": [1, 0.5, 0.5],
        "recall": [1 / 3, 2 / 3, 1],
    }
    assert metrics.best_f1_threshold(LABEL, SCORE) == 0.1
    assert metrics.best_f1_threshold(LABEL, SCORE, [1, 10, 1, 10, 10, 1]) == 0.9
    assert metrics.confusion_matrix(LABEL, SCORE, 0.2) == metrics.Confusion(2, 3, 1, 0)
    at_tie = metrics.confusion_matrix(LABEL, SCORE, 0.7)
    assert (at_tie.precision, at_tie.recall, at_tie.f1) == pytest.approx((1 / 2, 2 / 3, 4 / 7))


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 6), st.floats(0.5, 20)), max_size=60))
def test_areas_agree_with_scikit_learn(rows):
    label, score, weight = zip((True, 3, 1.0), (False, 3, 1.0), *rows, strict=True)
    for ours, theirs in ((metrics.pr_auc, average_precision_score), (metrics.roc_auc, roc_auc_score)):
        assert ours(label, score, weight) == pytest.approx(theirs(label, score, sample_weight=weight))


@pytest.mark.parametrize("rows", [0, 3])
def test_without_positives_figures_are_undefined(rows):
    label, score, day = np.zeros(rows), np.arange(rows), np.zeros(rows)
    recall = metrics.daily_recall(label, score, day, 0.05)
    assert metrics.pr_auc(label, score) is metrics.roc_auc(label, score) is None
    assert recall.pooled is recall.mean_over_days is None
    assert metrics.confusion_matrix(label, score, 1).recall is None
    assert metrics.pr_curve(label, score).empty


def test_without_negatives_there_is_no_roc_auc():
    assert metrics.roc_auc([1, 1], [0.2, 0.3]) is None


def test_a_missing_score_is_an_error():
    with pytest.raises(ValueError, match="missing"):
        metrics.pr_auc([1, 0], [0.5, np.nan])


def test_daily_recall_by_hand():
    # A quarter, rounded up, is two of Monday's five rows and one on each other day.
    day = ["Mon"] * 5 + ["Tue"] * 3 + ["Wed"]
    label = [1, 0, 1, 1, 0, 1, 0, 0, 0]
    score = [9, 8, 7, 6, 5, 3, 2, 1, 4]
    assert metrics.daily_recall(label, score, day, 0.25) == metrics.DailyRecall(
        share=0.25,
        reviewed=4,
        caught=2,
        positives=4,
        pooled=0.5,
        mean_over_days=(1 / 3 + 1) / 2,
        precision=0.5,
        threshold=4,
    )
    curve = metrics.budget_curve(label, score, day, [0.25, 1.0])
    assert curve[["reviewed", "pooled"]].to_numpy().tolist() == [[4, 0.5], [9, 1]]


@pytest.mark.parametrize("first_positive", [0, 90])
def test_ties_cannot_favour_positives_and_whole_budgets_are_not_rounded_up(first_positive):
    label = np.roll(np.arange(100) < 10, first_positive)
    recall = metrics.daily_recall(label, np.ones(100), np.zeros(100), 0.07)
    assert (recall.reviewed, recall.pooled) == (7, pytest.approx(0.07))
