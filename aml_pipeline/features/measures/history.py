"""What the sender, the recipient and their pair usually do, and how a row compares."""

from collections.abc import Generator

import numpy as np

from aml_pipeline.features.inputs import PARTIES
from aml_pipeline.features.measures.reports import UNITS, Measures, Reports
from aml_pipeline.features.measures.timeline import DAY, HOUR, Timeline, Totals, at, largest, ratio
from aml_pipeline.features.wording import PERIODS

HABIT_DAYS = 150
SPIKE_DAYS = 14
SPIKE_RATIO = 3


def measures(reports: Reports) -> list[Measures]:
    return [_pair(reports), *(_end(reports, end) for end in PARTIES)]


def _end(reports: Reports, end: str) -> Measures:
    (keys,), recent = reports.keys(end), reports.recent(max(PERIODS))
    to_mean = yield from _habits(reports, keys, end)
    yield from _activity(recent, keys[-len(recent) :], to_mean, end)


def _habits(
    reports: Reports, keys: np.ndarray, end: str
) -> Generator[tuple[str, np.ndarray], None, np.ndarray]:
    """Returns the amount over the party's mean, for as many rows as can be a spike."""
    span, compared = reports.since(), reports.since(SPIKE_DAYS)
    timeline = Timeline(keys, reports.ticks)
    past = timeline.seen_by(keys[compared], reports.ticks[compared]).days_before(HABIT_DAYS)
    count, amounts = past.count, reports.amounts[compared]
    mean = ratio(Totals(timeline, reports["units"]).within(past) / UNITS, count)
    typical = np.exp(ratio(Totals(timeline, reports["log_amount"]).within(past), count) / 1e6)
    to_mean = ratio(amounts, mean)
    yield f"{end}_count_150d", count[span]
    yield f"{end}_mean_150d", mean[span]
    yield f"{end}_amount_to_mean", to_mean[span]
    yield f"{end}_amount_to_typical", ((1 + abs(amounts)) / typical)[span]
    yield f"{end}_amount_to_max", ratio(amounts, largest(reports.amounts, past))[span]
    return to_mean


def _activity(recent: Reports, keys: np.ndarray, to_mean: np.ndarray, end: str) -> Measures:
    span, timeline = recent.since(), Timeline(keys, recent.ticks)
    own, totals = timeline.seen_by(keys[span], recent.ticks[span]), Totals(timeline, recent["units"])
    for days in PERIODS:
        yield f"{end}_count_{days}d", own.last(days).count
        yield f"{end}_sum_{days}d", totals.within(own.last(days)) / UNITS
    yield f"{end}_max_30d", largest(recent.amounts, own.last(30))
    yield f"{end}_idle_hours", (recent.ticks[span] - at(recent.ticks, own.earlier(30).last)) / HOUR
    to_mean = np.pad(to_mean, (len(recent) - len(to_mean), 0))
    yield f"{end}_spikes_14d", Totals(timeline, to_mean >= SPIKE_RATIO).within(own.earlier(SPIKE_DAYS))
    yield f"{end}_peak_7d", largest(to_mean, own.earlier(7))


def _pair(reports: Reports) -> Measures:
    (keys,) = reports.keys("pair")
    span, timeline = reports.since(), Timeline(keys, reports.ticks)
    own, totals = timeline.seen_by(keys[span], reports.ticks[span]), Totals(timeline, reports["units"])
    for days in PERIODS:
        yield f"pair_count_{days}d", own.last(days).count
    yield "pair_sum_30d", totals.within(own.last(30)) / UNITS
    past, day = own.days_before(HABIT_DAYS), reports.ticks // DAY
    yield "pair_count_150d", past.count
    yield "pair_idle_days", day[span] - at(day, past.last)
    yield "pair_days_known", day[span] - at(day, past.first)
    yield "pair_amount_to_mean", ratio(reports.amounts[span], ratio(totals.within(past) / UNITS, past.count))
