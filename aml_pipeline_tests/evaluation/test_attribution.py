import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from aml_pipeline.evaluation import attribution

ROWS = pd.DataFrame(
    {"a": [3.0, 1.0, 0.0], "b": [1.0, np.nan, 2.0], "bank": ["x", None, "y"]}, index=[7, 5, 5]
)
TYPICAL = {"a": 1.0, "b": None, "bank": "y"}
GROUPS = {"a": ["a"], "both": ["a", "b"], "unread": ["other"], "bank": ["bank"]}


def score(rows):
    return expit(2.0 * rows["a"] + rows["b"].fillna(0) + 0.5 * rows["bank"].isin(["x"]) - 5)


@pytest.mark.parametrize("rows_per_call", [1, 8, 1000])
def test_drops_by_hand_in_any_batches(rows_per_call, monkeypatch):
    monkeypatch.setattr(attribution, "ROWS_PER_CALL", rows_per_call)
    expected = pd.DataFrame([[4, 5, 0, 0.5], [0, 0, 0, 0], [-2, 0, 0, 0]], ROWS.index, list(GROUPS), float)
    pd.testing.assert_frame_equal(attribution.score_drops(score, ROWS, GROUPS, TYPICAL), expected)


def test_certain_scores_and_no_rows_are_harmless():
    assert (attribution.score_drops(lambda rows: np.ones(len(rows)), ROWS, GROUPS, TYPICAL) == 0).all(
        axis=None
    )
    assert attribution.score_drops(score, ROWS[:0], GROUPS, TYPICAL).shape == (0, 4)
