"""Each limit lets ordinary data pass, and fails on the fault that it is there for."""

from datetime import datetime

import numpy as np
import pandas as pd
import pytest

from aml_pipeline.register import limits

START = datetime(2025, 6, 1)
FIELDS = ["amount", "sender_bank", "weekday", "calendar_month"]
HISTORY = ["count_1d", "count_7d", "count_30d", "count_180d", "days_known"]


def rows_of(count=3000, days=30, history_days=60, seed=0, month=6):
    random = np.random.default_rng(seed)
    reported_at = pd.Timestamp(2025, month, 1) + pd.to_timedelta(random.uniform(0, days, count), "D")
    return pd.DataFrame(
        {
            "reported_at": reported_at,
            "amount": random.lognormal(5, 1, count),
            "sender_bank": pd.Series(random.zipf(1.5, count)).astype(str),
            "weekday": reported_at.day_of_week,
            "calendar_month": month,
            **{f"count_{d}d": random.poisson(min(d, history_days), count) for d in (1, 7, 30, 180)},
            "days_known": random.uniform(history_days - 30, history_days, count),
        }
    )


@pytest.fixture(scope="module")
def reference():
    return limits.reference_of(rows_of(month=5, seed=99).assign(weight=1.0), FIELDS + HISTORY)


@pytest.mark.parametrize(("count", "days"), [(0, 1), (5, 1), (200, 3), (250, 30), (3000, 1), (10_000, 30)])
def test_ordinary_rows_pass_while_history_builds_up(reference, count, days):
    for seed in range(3):
        rows = rows_of(count, days, history_days=120, seed=seed)
        for judge in (limits.feature_drift, limits.missing_values):
            assert judge(reference, "report_fields", FIELDS, rows).passed
            assert judge(reference, "party_history", HISTORY, rows).passed


def test_amounts_in_another_unit_fail_drift_and_are_named(reference):
    rows = rows_of(days=4)
    figure = limits.feature_drift(
        reference, "report_fields", FIELDS, rows.assign(amount=rows["amount"] * 100)
    )
    assert not figure.passed
    assert "(amount)" in figure.message


def test_a_family_that_lost_its_history_fails_drift(reference):
    assert not limits.feature_drift(reference, "party_history", HISTORY, rows_of(history_days=0)).passed


def test_features_that_grew_all_through_training_are_passed_over():
    def growing(rows):
        age = (rows["reported_at"] - pd.Timestamp("2025-01-01")).dt.days
        return rows.assign(count_30d=age, count_180d=age, days_known=age, weight=1.0)

    reference = limits.reference_of(growing(rows_of(month=5, seed=99)), HISTORY)
    assert reference.restless == HISTORY[2:]
    assert limits.feature_drift(reference, "party_history", HISTORY, growing(rows_of())).passed
    assert not limits.feature_drift(
        reference, "party_history", HISTORY, growing(rows_of(history_days=0))
    ).passed


def test_one_day_with_an_empty_column_fails_and_is_dated(reference):
    rows = rows_of()
    rows.loc[rows["reported_at"].dt.day == 25, ["sender_bank", *HISTORY]] = np.nan
    field = limits.missing_values(reference, "report_fields", FIELDS, rows)
    assert (field.passed, field.value) == (False, 1)
    assert "of sender_bank is 100 percentage points higher on 2025-06-25" in field.message
    assert not limits.missing_values(reference, "party_history", HISTORY, rows).passed


def test_score_drift_undoes_sampling_and_fails_either_way():
    random = np.random.default_rng(0)
    everything, scores = random.beta(0.5, 50, (2, 50_000))
    high = everything > 0.03
    kept = high | (random.random(len(high)) < 0.02)
    validation = everything[kept], np.where(high, 1, 50)[kept]
    assert limits.score_drift(scores, *validation).value == pytest.approx(1, abs=0.15)
    assert not limits.score_drift(scores * 10, *validation).passed
    assert not limits.score_drift(scores / 10, *validation).passed


def daily_counts(last="2025-06-30", weekday=500, weekend=0, seed=0):
    days = pd.date_range("2025-04-06", last)
    return pd.Series(
        np.random.default_rng(seed).poisson(np.where(days.day_of_week < 5, weekday, weekend)), days
    )


@pytest.mark.parametrize("last", ["2025-05-31", "2025-06-01", "2025-06-03", "2025-06-16", "2025-06-30"])
@pytest.mark.parametrize(("weekday", "weekend"), [(500, 0), (500, 2), (7000, 3000), (2, 0.5), (0.3, 0.3)])
def test_part_months_quiet_weekends_and_thin_registers_pass(last, weekday, weekend):
    for seed in range(5):
        counts = daily_counts(last, weekday, weekend, seed)
        assert limits.volume(counts, START).passed
        assert limits.days_without_rows(counts, START).passed


@pytest.mark.parametrize("factor", [0.5, 2])
def test_half_or_double_the_volume_fails(factor):
    counts = daily_counts()
    counts[START:] = (counts[START:] * factor).astype(int)
    assert not limits.volume(counts, START).passed


def test_an_outage_does_not_lower_the_usual():
    counts = daily_counts()
    counts["2025-05-01":"2025-05-31"] = 0
    assert limits.volume(counts, START).value == pytest.approx(1, abs=0.05)


def test_a_missing_working_day_fails_and_is_dated():
    counts = daily_counts()
    counts["2025-06-11"] = 0
    figure = limits.days_without_rows(counts, START)
    assert (figure.passed, figure.value) == (False, 1)
    assert "2025-06-11" in figure.message


def test_unseen_shares_are_judged_against_the_usual():
    assert limits.unseen("parties", 0.7, usual=0.65, mentions=5000).passed
    assert not limits.unseen("parties", 1.0, usual=0.65, mentions=5000).passed
    assert limits.unseen("banks", 0.25, usual=0.01, mentions=8).passed
    assert not limits.unseen("banks", 0.25, usual=0.01, mentions=5000).passed


def judged_month(month, positives, expected, provisional=False):
    figures = {"positives": positives, "expected_positives": expected, "label_coverage": 1.0}
    return {"month": month, "model": "ensemble", "provisional": provisional} | figures


def test_calibration_waits_for_labels_to_fall_due():
    running = judged_month("2025-06", 0, 200, provisional=True)
    assert limits.calibration([]).limit is None
    assert limits.calibration([running]).limit is None
    assert limits.calibration([judged_month("2025-05", 4, 9), running]).passed
    assert not limits.calibration([judged_month("2025-04", 50, 50), judged_month("2025-05", 10, 90)]).passed


def test_a_check_speaks_by_its_failures_or_its_nearest_miss():
    figures = [
        limits.Figure("drift", "a", 0.1, 1, "Calm."),
        limits.Figure("drift", "b", 0.9, 1, "Near."),
        limits.not_judged("drift", "c", "too few rows"),
    ]
    assert limits.verdicts(figures) == {"drift": {"passed": True, "message": "Near."}}
    figures.append(limits.Figure("drift", "d", 2, 1, "Over."))
    assert limits.verdicts(figures) == {"drift": {"passed": False, "message": "Over."}}
