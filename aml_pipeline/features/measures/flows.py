"""Money in and out of both ends, their counterparties, structuring, and the shapes that a row completes."""

import numpy as np

from aml_pipeline.features.inputs import PARTIES
from aml_pipeline.features.measures.reports import UNITS, Measures, Reports
from aml_pipeline.features.measures.shapes import count_shapes
from aml_pipeline.features.measures.timeline import DAY, HOUR, Timeline, Totals, at, largest, ratio
from aml_pipeline.features.wording import PERIODS

SHAPE_DAYS = 10
MOST_LINKS = 32
"""An edge makes no shape if it was beyond this many of an end in `SHAPE_DAYS`, which bounds a hub's work."""


def measures(reports: Reports) -> list[Measures]:
    flows = _Flows(reports)
    return [flows.ends(), flows.shapes(), flows.like_amounts(), flows.round_trips(), flows.counterparties()]


class _Flows:
    """An edge is all that one party paid another at one instant. Its first row stands for it."""

    def __init__(self, reports: Reports) -> None:
        self.reports, self.span, self.ticks = reports, reports.since(), reports.ticks
        self.keys = dict(zip(PARTIES, reports.keys(*PARTIES), strict=True))
        sender, recipient = self.keys.values()
        self.is_contact = (sender > 0) & (recipient > 0) & (sender != recipient)
        # Paying oneself brings nothing in.
        self.ways = {
            "out": Timeline(sender, self.ticks),
            "in": Timeline(recipient * (sender != recipient), self.ticks),
        }
        self.views = {
            (end, way): timeline.seen_by(keys[self.span], self.ticks[self.span])
            for end, keys in self.keys.items()
            for way, timeline in self.ways.items()
        }
        self.pair, self.reverse = reports.keys("pair", "reverse_pair")
        self.pairs = Timeline(self.pair, self.ticks)
        self.instants = self.pairs.seen_by(self.pair, self.ticks).instant()
        self.edge = self.instants.first
        self.is_edge = self.edge == np.arange(len(reports))

    def ends(self) -> Measures:
        reports, span, views = self.reports, self.span, self.views
        yield "first_contact", np.where(self.is_contact, reports["is_new"], np.nan)[span]
        yield "just_under_threshold", reports["is_just_under"][span]
        money = {way: Totals(timeline, reports["units"]) for way, timeline in self.ways.items()}
        for way, timeline in self.ways.items():
            new = Totals(timeline, reports["is_new"] & self.is_edge)
            for end in PARTIES:
                for days in PERIODS:
                    yield f"{end}_new_{way}_{days}d", new.within(views[end, way].last(days))
        for end, own, other in (("sender", "out", "in"), ("recipient", "in", "out")):
            week = {way: money[way].within(views[end, way].last(7)) / UNITS for way in self.ways}
            yield f"{end}_{other}_sum_7d", week[other]
            yield f"{end}_out_to_in_7d", ratio(week["out"], week["in"])
            for days in (7, 30):
                yield f"{end}_{other}_count_{days}d", views[end, other].last(days).count
            just_under = Totals(self.ways[own], reports["is_just_under"])
            yield f"{end}_just_under_7d", just_under.within(views[end, own].last(7))
        received = views["sender", "in"]
        for days in (1, 30):
            yield f"sender_in_sum_{days}d", money["in"].within(received.last(days)) / UNITS
        most = largest(reports.amounts, received.last(3))
        yield "sender_in_max_3d", most
        yield "amount_to_in_max_3d", ratio(reports.amounts[span], most)
        yield "sender_hours_since_paid", (self.ticks[span] - at(self.ticks, received.last(30).last)) / HOUR

    def counterparties(self) -> Measures:
        """A pair counts from the first payment of a run until a week after its last."""
        earlier, later = self.pairs.rows[:-1], self.pairs.rows[1:]
        goes_on = (self.pair[earlier] == self.pair[later]) & (
            self.ticks[later] - self.ticks[earlier] < 7 * DAY
        )
        begins, ends = self.is_contact.copy(), self.is_contact.copy()
        begins[later[goes_on]] = ends[earlier[goes_on]] = False
        for name, end, way in (
            ("sender_recipients", "sender", "out"),
            ("recipient_senders", "recipient", "in"),
        ):
            begun, ended = (Totals(self.ways[way], rows) for rows in (begins, ends))
            yield f"{name}_7d", begun.within(self.views[end, way].last(7), opening=ended)

    def like_amounts(self) -> Measures:
        week = self.reports.recent(7)
        for end in PARTIES:
            (keys,) = week.keys(f"{end}_band")
            alike = Timeline(keys, week.ticks).seen_by(keys[self.span], week.ticks[self.span])
            yield f"{end}_like_amounts_7d", alike.last(7).count

    def round_trips(self) -> Measures:
        span = self.span
        back = self.pairs.seen_by((self.reverse * self.is_contact)[span], self.ticks[span]).last(30).last
        edge_totals = Totals(self.pairs, self.reports["units"]).within(self.instants) / UNITS
        yield "round_trip_hours", (self.ticks[span] - at(self.ticks, back)) / HOUR
        yield "round_trip_ratio", ratio(self.reports.amounts[span], at(edge_totals, back))

    def shapes(self) -> Measures:
        reports, near = self.reports, self.reports.since(SHAPE_DAYS)
        rows = np.arange(len(reports))[near][(self.is_edge & self.is_contact)[near]]
        for end, way in (("sender", "out"), ("recipient", "in")):
            window = self.ways[way].seen_by(self.keys[end][rows], self.ticks[rows]).last(SHAPE_DAYS)
            rows = rows[Totals(self.ways[way], self.is_edge).within(window) <= MOST_LINKS]
        senders, recipients = (self.keys[end][rows] for end in PARTIES)
        found = count_shapes(senders, recipients, self.ticks[rows], reports["is_new"][rows], SHAPE_DAYS * DAY)
        for name, counts in found.items():
            by_edge = np.zeros(len(reports))
            by_edge[rows] = counts
            yield name, np.where(self.is_contact[self.span], by_edge[self.edge[self.span]], np.nan)
