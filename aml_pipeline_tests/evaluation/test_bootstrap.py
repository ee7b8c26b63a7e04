import numpy as np
import pytest

from aml_pipeline.evaluation.bootstrap import Bootstrap, interval, paired_difference
from aml_pipeline.evaluation.metrics import pr_auc, roc_auc


def scored_rows(rows, positives):
    label = np.arange(rows) < positives
    return label, 2.0 * label + np.random.default_rng(0).normal(size=rows), np.where(label, 1.0, 3.0)


def width(found):
    return found.high - found.low


@pytest.mark.parametrize(("rows", "group_size"), [(300, None), (3000, None), (300, 3)])
def test_intervals_agree_with_a_plain_loop(rows, group_size):
    label, score, weight = scored_rows(rows, 60)
    units = np.arange(rows).reshape(-1, group_size or 1)
    random = np.random.default_rng(1)
    resamples = [units[random.integers(len(units), size=len(units))].ravel() for _ in range(1000)]
    draws = Bootstrap(label, {"s": score}, weight, groups=group_size and np.arange(rows) // group_size)
    for metric in (pr_auc, roc_auc):
        low, high = np.percentile([metric(label[at], score[at], weight[at]) for at in resamples], [2.5, 97.5])
        found = draws.interval("s", metric.__name__)
        assert found.estimate == pytest.approx(metric(label, score, weight))
        assert (found.low, found.high) == pytest.approx((low, high), abs=0.1 * (high - low))


def test_copies_within_a_party_add_no_certainty():
    label, score, _ = scored_rows(300, 40)
    party = np.repeat(np.arange(300), 9)
    once = width(interval(label, score))
    assert width(interval(label[party], score[party], groups=party)) == pytest.approx(once, rel=0.15)
    assert width(interval(label[party], score[party])) < once / 2
    assert width(interval(label, score, groups=[None] * 300)) == pytest.approx(once, rel=0.15)


def test_pairing_finds_a_gap_that_overlapping_intervals_hide():
    label, score, _ = scored_rows(1000, 50)
    better = score + 0.1 * label
    assert interval(label, better).low < interval(label, score).high
    assert paired_difference(label, better, score).low > 0
    assert paired_difference(label, score, better).high < 0
    assert not paired_difference(label, score, 2 * score).excludes_zero


def test_the_seed_decides_the_draws():
    label, score, _ = scored_rows(200, 20)
    assert interval(label, score) == interval(label, score) != interval(label, score, seed=1)


def test_an_undefined_figure_has_no_interval():
    assert interval([0, 0], [1, 2]) is None
    assert interval([], []) is None
    assert interval([1, 0, 0], [3, 2, 1]).low == 1
