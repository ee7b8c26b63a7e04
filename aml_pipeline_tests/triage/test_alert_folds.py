import numpy as np
import pandas as pd
import pytest

from aml_pipeline.config.alerts import AlertSettings
from aml_pipeline.errors import Refusal
from aml_pipeline.triage.closure import threshold
from aml_pipeline.triage.folds import fitting_folds, hold_out, judging_folds, splits

random = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "label": np.arange(500) % 5 == 0,
        "date": pd.Timestamp("2025-01-01") + pd.to_timedelta(random.integers(100, size=500), "D"),
        "customer": random.choice([None, *map(str, range(80))], 500),
    }
)


def test_stratified_folds_share_each_class_evenly():
    found = splits(TABLE, "stratified", 42)
    assert sorted(np.concatenate([split.test for split in found])) == list(range(500))
    assert [TABLE["label"][split.test].sum() for split in found] == [20] * 5


def test_no_customer_is_on_both_sides_of_a_grouped_split():
    for train, test in [*splits(TABLE, "grouped", 42), hold_out(TABLE, "grouped", 0.25, 0)]:
        assert set(TABLE["customer"][train].dropna()).isdisjoint(TABLE["customer"][test])


def test_time_ordered_splits_learn_only_from_earlier_dates():
    for train, test in [*splits(TABLE, "time", 42), hold_out(TABLE, "time", 0.25, 0)]:
        assert TABLE["date"][train].max() < TABLE["date"][test].min()
    with pytest.raises(Refusal, match="too few dates"):
        splits(TABLE.assign(date=TABLE["date"].min()), "time", 42)


@pytest.mark.parametrize(
    ("customer", "raised", "judging", "fitting"),
    [
        ("", "2025-02-01", "stratified", "stratified"),
        ("customer", "2025-02-01", "grouped", "grouped"),
        ("", "2025-06-01", "time", "stratified"),
    ],
)
def test_the_alerts_to_rank_choose_the_folds_of_figures_but_not_of_the_model(
    customer, raised, judging, fitting
):
    settings = AlertSettings(table="a.csv", columns={"label": "label", "date": "date", "customer": customer})
    table = pd.concat([TABLE.astype({"label": "boolean"}), pd.DataFrame({"date": [pd.Timestamp(raised)]})])
    assert (judging_folds(settings, table), fitting_folds(settings)) == (judging, fitting)


def test_a_closing_threshold_promises_no_more_than_its_true_alerts_can_show():
    label, score = np.ones(49, dtype=bool), np.arange(1, 50) / 100
    assert [threshold(label, score, target) for target in (0.9, 0.95, 0.99)] == [0.05, 0.02, 0]
