import json
from math import log

import numpy as np
import pandas as pd
import pytest

from aml_pipeline.evaluation.drift import compare, profile


def drift(before, now, weight=None):
    stored = json.dumps(profile(pd.DataFrame({"x": before}), weight), allow_nan=False)
    (row,) = compare(json.loads(stored), pd.DataFrame({"x": now})).itertuples()
    return pytest.approx((row.psi, row.missing_before, row.missing_now), nan_ok=True)


def test_numbers_are_compared_by_decile():
    # The lowest decile doubles, and the other nine shrink from 1/10 to 1/11.
    before = list(range(1, 101))
    expected = (2 / 11 - 0.1) * log(20 / 11) + 9 * (1 / 11 - 0.1) * log(10 / 11)
    assert drift(before, before + [-np.inf] * 10) == (expected, 0, 0)


def test_categories_and_missing_values():
    expected = (0.25 - 0.5) * log(0.25 / 0.5) + (0.5 - 0.25) * log(0.5 / 0.25)
    assert drift(["a", "a", "b", None], pd.Categorical(["a", "b", None, None])) == (expected, 0.25, 0.5)


def test_an_unseen_category_is_a_large_but_finite_shift():
    assert drift(["a", "a"], ["a", "new"]) == (0.5 * log(2) + 0.4999 * log(5000), 0, 0)


@pytest.mark.parametrize("usual", [True, False])
def test_a_change_in_a_lopsided_flag_shows(usual):
    expected = 0.45 * log(0.95 / 0.5) + 0.45 * log(0.5 / 0.05)
    assert drift([usual] * 19 + [not usual], [True, False]) == (expected, 0, 0)


def test_weights_stand_for_repeated_rows_in_any_order():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"amount": random.normal(size=97), "bank": random.integers(40, size=97).astype(str)})
    frame.iloc[::7] = None
    weight = random.integers(1, 9, size=97)
    repeated = frame.loc[frame.index.repeat(weight)][::-1]
    assert profile(frame, weight) == profile(repeated)
    assert compare(profile(frame, weight), repeated).psi.tolist() == [0, 0]


def test_a_profile_holds_no_category_text():
    assert "Secret" not in json.dumps(profile(pd.DataFrame({"bank": ["Secret Bank"]})))


@pytest.mark.parametrize("values", [[1.0, 2.0], ["a", "b"]])
def test_empty_and_absent_columns(values):
    values = pd.Series(values)
    nothing = values.where([False, False])
    assert drift(nothing, nothing) == (0, 1, 1)
    assert drift(nothing, values) == (2 * 0.9999 * log(1e4), 1, 0)
    assert drift(values, values.head(0)) == (np.nan, 0, np.nan)
    assert compare(profile(values.to_frame("x")), values.to_frame("y")).missing_now.tolist() == [1]
    assert compare(profile(values.head(0).to_frame("x")), values.to_frame("x")).empty
