from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from aml_pipeline.config.alerts import Variable
from aml_pipeline.models.encoding import digest
from aml_pipeline.triage.alerts import Alerts
from aml_pipeline.triage.families.imputation import fit_imputer, impute
from aml_pipeline.triage.families.profile import terms
from aml_pipeline.triage.features import FITTED, apply_family, fit_family
from aml_pipeline.triage.members import feature_aucs


@pytest.mark.parametrize("name", FITTED)
def test_an_alerts_features_do_not_depend_on_the_alerts_beside_it(alerts, name):
    state, own = fit_family(name, alerts.take(np.arange(180)))
    together = apply_family(name, state, alerts.take(np.arange(180, 240)))
    assert list(own) == list(together) and together.nunique().max() > 1
    gap = 180 + int(alerts.table["numbers: income"][180:].isna().argmax())
    for row in (gap, 239):
        alone = apply_family(name, state, alerts.take(np.array([row])))
        np.testing.assert_array_equal(alone.iloc[0], together.iloc[row - 180])


@pytest.mark.parametrize("name", ["density", "nested"])
def test_a_training_alerts_feature_does_not_know_its_own_label(alerts, name):
    # These histories are noise, so only a leak can tell the classes apart.
    state, crossed = fit_family(name, alerts)
    assert feature_aucs(apply_family(name, state, alerts), alerts.label)["auc"].iloc[0] > 0.68
    assert feature_aucs(crossed, alerts.label)["auc"].iloc[0] < 0.6


@pytest.mark.parametrize(
    ("variable", "expected"),
    [
        ({"function": "cumulative_sum", "within": "state"}, [10 + 20 + 5, 5]),
        ({"function": "cumulative_mean"}, [(10 + 20 + 60 + 5) / 4, (10 + 5) / 2]),
        ({"function": "rolling_mean", "window": 3}, [(20 + 60 + 5) / 3, (10 + 5) / 2]),
        ({"function": "difference"}, [5 - 60, 5 - 10]),
        ({"function": "rank", "descending": True}, [2, 3]),
    ],
)
def test_variables_place_an_alert_among_the_training_alerts(variable, expected):
    def table(state, income, spend):
        columns = {"categories: state": state, "numbers: income": income, "numbers: spend": spend}
        return Alerts(
            pd.DataFrame(columns), variables={"v": Variable(column="spend", order_by="income", **variable)}
        )

    frozen, _ = fit_family("variables", table(list("aaba"), [1.0, 2, 3, 4], [10.0, 20, 60, 80]))
    placed = apply_family("variables", frozen, table(list("aza"), [3.5, 2, np.nan], [5.0, 5, 5]))
    np.testing.assert_allclose(placed["variables: v"], [*expected, np.nan], rtol=1e-6)


def test_imputations_follow_the_other_columns_and_differ_by_their_doubt():
    random = np.random.default_rng(0)
    first = random.normal(size=600)
    whole = np.column_stack([first, 2 * first + random.normal(0, 0.5, 600)])
    gapped = whole.copy()
    gapped[:150, 1] = np.nan
    completed = impute(fit_imputer(gapped), gapped)
    assert (completed[:, 150:] == whole[150:]).all()
    assert np.corrcoef(completed[:, :150, 1].mean(axis=0), whole[:150, 1])[0, 1] > 0.93
    assert completed[:, :150, 1].var(axis=0, ddof=1).mean() == pytest.approx(0.25, rel=0.3)


def test_notes_are_split_into_words_in_any_script():
    words = ["refund", "қолма", "नकदी", "洗钱", "钱案"]
    assert terms("REFUND, Қолма नकदी 洗钱案 x") == list(map(digest, words))


def test_categories_become_their_share_of_the_training_alerts(alerts):
    state, own = fit_family("categories", alerts)
    shares = alerts.table["categories: region"].value_counts(normalize=True)
    np.testing.assert_allclose(own["categories: region"], alerts.table["categories: region"].map(shares))
    unseen = replace(alerts, table=alerts.table.assign(**{"categories: region": "Westmark"}))
    assert (apply_family("categories", state, unseen) == 0).all(axis=None)


@pytest.mark.parametrize(("values", "kept", "shares"), [("aabc", 1, [0.5, 0.5, 0, 0]), ("abcd", 0, [0] * 4)])
def test_a_category_of_one_alert_is_not_kept(values, kept, shares):
    state, own = fit_family("categories", Alerts(pd.DataFrame({"categories: name": list(values)})))
    assert [len(array) for array in state.values()] == [kept, kept]
    assert own["categories: name"].tolist() == shares
