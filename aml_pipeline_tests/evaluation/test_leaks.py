import numpy as np
import pandas as pd
import pytest

from aml_pipeline.evaluation.leaks import find_leaks

ROWS = 4000
RANDOM = np.random.default_rng(0)
LABEL = np.arange(ROWS) % 50 == 0
WEIGHT = np.where(LABEL, 1.0, 10.0)
NOISE = RANDOM.random(ROWS)
LETTERS = RANDOM.choice(list("abcdef"), ROWS)


def audit(column, label=LABEL, weight=WEIGHT):
    return find_leaks(pd.DataFrame({"fair": LETTERS, "suspect": column}), label, weight)


@pytest.mark.parametrize(
    ("column", "kind"),
    [
        (np.where(LABEL, NOISE.astype(str), None), "nulls"),
        (np.where(LABEL, np.nan, NOISE), "nulls"),
        (np.where(LABEL, "frozen", LETTERS), "one value"),
        (np.where(LABEL & (NOISE < 0.92), "frozen", LETTERS), "one value"),
        (np.where(LABEL, 0.5, NOISE), "one value"),
        (np.where(LABEL, np.char.upper(LETTERS), LETTERS), "values"),
        (NOISE + 2 * LABEL, "values"),
        (NOISE - 2 * LABEL, "values"),
        (np.where(LABEL, 0.5 + NOISE / 1e6, NOISE), "values"),
    ],
)
def test_a_leak_is_named_without_its_values(column, kind):
    (leak,) = audit(column)
    assert (leak.column, leak.kind) == ("suspect", kind)
    assert leak.average_precision >= 0.8
    assert "frozen" not in repr(leak)


@pytest.mark.parametrize(
    "column",
    [
        pytest.param(
            np.where(LABEL | (NOISE < 0.05), "abroad", "home"), id="every positive crosses a border"
        ),
        pytest.param(np.arange(ROWS).astype(str), id="an identifier"),
        pytest.param(RANDOM.normal(size=ROWS) + 3 * LABEL, id="a strong number"),
        pytest.param(np.full(ROWS, np.nan), id="no numbers"),
        pytest.param([None] * ROWS, id="no text"),
    ],
)
def test_an_honest_column_passes(column):
    assert audit(column) == []


@pytest.mark.parametrize(("mark", "kind"), [("frozen", "one value"), (None, "nulls")])
def test_a_mark_of_positives_alone_leaks_once_it_covers_half_of_them(mark, kind):
    def marked(positives):
        return np.where(LABEL & (LABEL.cumsum() <= positives), mark, LETTERS)

    assert [leak.kind for leak in audit(marked(40))] == [kind]
    assert audit(marked(39)) == []


@pytest.mark.parametrize(
    ("column", "kinds"),
    [
        pytest.param(np.where(LABEL, None, LETTERS), ["nulls"], id="withheld on positives"),
        pytest.param(np.where(LABEL, "frozen", LETTERS), ["one value"], id="overwritten on positives"),
        pytest.param(np.where(LABEL, np.char.upper(LETTERS), LETTERS), [], id="repeat offenders"),
        pytest.param(np.where(LABEL & (NOISE < 0.65), "busy", LETTERS), [], id="one prolific suspect"),
    ],
)
def test_a_party_leaks_only_by_a_mark_on_nearly_all_positives(column, kinds):
    leaks = find_leaks(pd.DataFrame({"sender": column}), LABEL, WEIGHT, parties=["sender"])
    assert [leak.kind for leak in leaks] == kinds


def test_sampled_negatives_count_at_their_weight():
    column = LABEL | (np.arange(ROWS) % 500 == 1)
    assert audit(column) == []
    assert audit(column, weight=np.ones(ROWS)) != []


def test_a_high_base_rate_is_no_leak():
    for column in (NOISE, np.zeros(ROWS)):
        assert audit(column, label=~LABEL, weight=np.ones(ROWS)) == []
