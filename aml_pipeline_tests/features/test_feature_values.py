"""What each feature is, and what it must not depend on."""

import random
from datetime import timedelta
from types import SimpleNamespace

import duckdb
import numpy as np
import pytest

from aml_pipeline.features import rolling_aggregates
from aml_pipeline.features.families import active_families
from aml_pipeline.months import Span
from aml_pipeline.store.sql import literal
from aml_pipeline_tests.features.by_hand import ByHand
from aml_pipeline_tests.features.registers import (
    SPAN,
    by_row_key,
    compute,
    generate,
    load,
    make_register,
    make_row,
)

REGISTER = make_register()
WITH_GRAPH = make_register(
    features={"party_graph": True, "reporting_threshold": 1000}, columns={"doubtful": ["fee=2"]}
)
ROWS, EVENTS = generate(0)


@pytest.fixture(scope="module")
def baseline():
    return compute(ROWS, EVENTS, WITH_GRAPH)


def agrees(found, expected):
    if found is None or expected is None or isinstance(expected, str):
        return found == expected
    return abs(found - float(expected)) <= 1e-5 * abs(float(expected)) + 1e-9


@pytest.mark.parametrize("seed", [0, 1])
@pytest.mark.parametrize("family", active_families(REGISTER), ids=lambda family: family.name)
def test_every_feature_equals_its_version_by_hand(family, seed):
    rows, events = generate(seed)
    with load(rows, events) as connection:
        family.prepare(connection, REGISTER, SPAN, 0)
        found = by_row_key(connection.sql(family.query(REGISTER, SPAN)))
    in_span = [row for row in rows if SPAN.start <= row.reported_at < SPAN.end]
    assert set(found) == {row.row_key for row in in_span}

    by_hand = getattr(ByHand(rows, events), family.name)
    for row in in_span:
        expected = by_hand(row)
        wrong = {
            name: (value, expected.get(name))
            for name, value in found[row.row_key].items()
            if not agrees(value, expected.get(name))
        }
        assert not wrong, row
    for feature in family.features(REGISTER):
        assert len({values[feature.name] for values in found.values()} - {None}) > 1, (
            f"{feature.name} is untested"
        )


def test_the_span_makes_no_difference(baseline):
    cut = SPAN.start + timedelta(days=4, hours=12)
    wide = compute(ROWS, EVENTS, WITH_GRAPH, Span(SPAN.start - timedelta(70), cut))
    narrow = compute(ROWS, EVENTS, WITH_GRAPH, Span(cut, SPAN.end))
    assert {key: (wide | narrow)[key] for key in baseline} == baseline


def test_row_order_keys_and_threads_make_no_difference(baseline):
    def disguised(items):
        renamed = [SimpleNamespace(**vars(item) | {"row_key": item.row_key[::-1]}) for item in items]
        return random.Random(0).sample(renamed, len(renamed))

    found = compute(disguised(ROWS), disguised(EVENTS), WITH_GRAPH, threads=3)
    assert {key[::-1]: values for key, values in found.items()} == baseline


@pytest.mark.parametrize("hours", [60, 312])
def test_later_rows_and_unknown_labels_make_no_difference(baseline, hours):
    now = SPAN.start + timedelta(hours=hours)
    flipped = [
        SimpleNamespace(**vars(event) | {"label": not event.label})
        if event.known_at.date() >= now.date()
        else event
        for event in EVENTS
    ]
    found = compute([row for row in ROWS if row.reported_at <= now], flipped, WITH_GRAPH)
    assert len(found) > 20
    assert found == {key: baseline[key] for key in found}


@pytest.mark.parametrize("family", active_families(WITH_GRAPH), ids=lambda family: family.name)
def test_the_declared_look_back_is_enough(baseline, family):
    span = Span(SPAN.start + timedelta(hours=13), SPAN.end)
    label_days = family.label_lookback_days
    assert max(family.lookback_days, label_days or 0) <= 180
    rows = [row for row in ROWS if row.reported_at >= span.start - timedelta(family.lookback_days)]
    events = [
        event for event in EVENTS if label_days and event.known_at >= span.start - timedelta(label_days)
    ]
    with load(rows, events) as connection:
        family.prepare(connection, WITH_GRAPH, span, 0)
        found = by_row_key(connection.sql(family.query(WITH_GRAPH, span)))
    assert found
    assert all(values.items() <= baseline[key].items() for key, values in found.items())


def test_paying_oneself_is_no_pass_through_and_no_chain():
    found = compute([make_row(n, SPAN.start + timedelta(n), "a", "a") for n in range(6)])["5#1"]
    for name in ("amount_to_in_max_3d", "sender_hours_since_paid", "sender_out_to_in_7d"):
        assert found[name] is None
    for name in ("sender_recipients_7d", "recipient_senders_7d", "chain_1_length", "chain_1_received_30d"):
        assert found[name] == 0
    assert found["recipient_out_count_7d"] == 6


def test_a_hub_does_not_multiply_the_work():
    """Unbounded, these 12,000 rows make 54 million pairs of payments, which 400 MB cannot hold."""
    rows = [
        make_row(
            number,
            SPAN.start + timedelta(seconds=number),
            *[f"party{number}", "hub"][:: 1 if number % 2 else -1],
        )
        for number in range(12_000)
    ]
    family = next(family for family in active_families(REGISTER) if family.name == "party_flows")
    with load(rows) as connection:
        connection.execute("set memory_limit = '400MB'; set temp_directory = ''")
        family.prepare(connection, REGISTER, SPAN, 0)
        found = connection.sql(family.query(REGISTER, SPAN)).aggregate("count(*), max(recipient_new_in_1d)")
        assert found.fetchall() == [(12_000, 6_000)]


def test_rolling_aggregates_keep_to_their_rows_on_many_threads_and_on_disk(tmp_path):
    """Their query pairs results by position, which only a table of several row groups can upset."""
    register = make_register(without=("sender_bank", "recipient_bank"))
    many = f"""
        select concat(range) as row_key, {literal(SPAN.start)} + to_seconds(hash(range) % 1e6) as reported_at,
            (1 + hash(range, 1) % 1e6)::decimal(18, 4) as amount, 'KZ' as recipient_country,
            concat(hash(range, 2) % 9) as sender_country, concat(hash(range, 3) % 40) as reporter_type
        from range(300000)
    """
    plain = """
        select row_key, count(*) over week as number, sum(amount) over week as total,
            max(amount) over week as largest
        from transactions
        window week as (partition by reporter_type order by epoch(reported_at) range 7 * 86400 - 1 preceding)
    """
    limits = {"threads": 4, "memory_limit": "200MB", "temp_directory": str(tmp_path)}
    with duckdb.connect(config={"autoinstall_known_extensions": False} | limits) as connection:
        connection.execute(f"create table transactions as {many}")
        connection.execute(f"create table found as {rolling_aggregates.FAMILY.query(register, SPAN)}")
        both = connection.sql(f"from found join ({plain}) using (row_key)").df()
    assert len(both) == 300_000
    for statistic, expected in {"count": "number", "sum": "total", "max": "largest"}.items():
        np.testing.assert_allclose(both[f"reporter_type_{statistic}_7d"], both[expected], 1e-6)


def test_a_ring_that_repeats_is_one_cycle_each_time():
    rows = [
        make_row(n, SPAN.start + timedelta(hours=2 * n), f"party{n % 4}", f"party{(n + 1) % 4}")
        for n in range(250)
    ]
    found = compute(rows)
    assert [found[row.row_key]["cycles_of_4"] for row in rows] == [0] * 3 + [1] * 247


def test_the_party_graph_tells_neighbours_from_strangers():
    before = SPAN.start - timedelta(40)
    pairs = [(f"{side}{a}", f"{side}{b}") for side in "xy" for a in range(12) for b in range(12) if a != b]
    rows = [make_row(f"old{number}", before, *pair) for number, pair in enumerate(pairs)]
    rows += [make_row(name, SPAN.start, "x0", name) for name in ("x1", "y1", "newcomer")]
    found = compute(rows, register=WITH_GRAPH)
    assert found["x1#1"]["party_cosine"] > found["y1#1"]["party_cosine"] + 0.2
    assert (found["newcomer#1"]["party_cosine"], found["newcomer#1"]["recipient_in_graph"]) == (None, 0)


def test_an_empty_register_has_no_rows():
    assert compute([], register=WITH_GRAPH) == {}


def test_sums_of_the_largest_amounts_do_not_overflow():
    rows = [make_row(n, SPAN.start + timedelta(hours=n), "a", "b", "99999999999999.9999") for n in range(20)]
    assert compute(rows)["19#1"]["sender_sum_1d"] == pytest.approx(2e15)
