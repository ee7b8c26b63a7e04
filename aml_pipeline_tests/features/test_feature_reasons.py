"""The wording of reasons."""

import math
import re
import string
from datetime import timedelta

import pandas as pd
import pytest

from aml_pipeline.features.families import active_features
from aml_pipeline.features.reasons import topics
from aml_pipeline.features.wording import first_that_fits
from aml_pipeline_tests.features.registers import SPAN, compute, generate, make_register, make_row

REGISTER = make_register()
ODD = make_register({"categorical": ["{x!r} {"]}, features={"party_graph": True, "reporting_threshold": 1})


def test_every_feature_is_in_one_topic():
    columns = [column for topic in topics(ODD) for column in topic.columns]
    assert columns == [feature.name for feature in active_features(ODD)]
    assert len(set(columns)) == len(columns)
    assert len({topic.name for topic in topics(ODD)}) == len(topics(ODD))


def test_a_topic_speaks_only_of_its_own_features():
    for topic in topics(ODD):
        fields = {field for wording in topic.wordings for _, field, _, _ in string.Formatter().parse(wording)}
        assert fields - {None} <= set(topic.columns)


@pytest.mark.parametrize("value", [None, pd.NA, math.nan, math.inf, 0, 1, -2.5, 3e38])
def test_a_phrase_fits_any_value(value):
    for topic in topics(ODD):
        phrase = topic.phrase(dict.fromkeys(topic.columns, value))
        assert phrase and not re.search(r"\b(nan|inf|None|NA)\b", phrase)


def test_only_an_unknown_party_is_called_unidentified():
    rows, events = generate(0)
    found, all_topics = compute(rows, events), topics(REGISTER)
    for row in rows:
        if row.row_key in found:
            said = " ".join(topic.phrase(found[row.row_key]) for topic in all_topics)
            assert ("is not identified" in said) == (row.sender is None or row.recipient is None)


def test_phrases_carry_the_rows_numbers():
    rows = [make_row(n, SPAN.start + timedelta(hours=n), f"payer{n}", "mule", 950) for n in range(14)]
    rows.append(make_row("out", SPAN.start + timedelta(hours=16), "mule", "payer0", 13_000))
    found = compute(rows)
    said = {key: {topic.name: topic.phrase(found[key]) for topic in topics(REGISTER)} for key in found}
    assert said["13#1"]["fan_in"] == "recipient was paid by 14 new senders in 7 days"
    assert said["0#1"]["fan_in"] == "recipient was paid by 1 new sender in 7 days"
    assert said["out#1"]["cycles"] == "goes back to a party that paid the sender 16 hours earlier"
    assert said["out#1"]["sender_inflow"] == (
        "sender received 13,300.00 in 14 payments in 7 days, and paid out 98% of that"
    )


@pytest.mark.parametrize(
    ("style", "value", "text"),
    [
        ("amount", 12_345_678, "12.35 million"),
        ("hours", 0.5, "30 minutes"),
        ("hours", 72, "3 days"),
        ("some cycle", 0, "none"),
        ("weekday", 7, "Sunday"),
        ("text", "{x}", "{x}"),
    ],
)
def test_styles(style, value, text):
    assert first_that_fits((f"{{x:{style}}}", "none"), {"x": value}) == text
