"""Each family's features for one row, worked out the slow and obvious way."""

import math
from datetime import timedelta
from functools import cache
from operator import attrgetter

ENDS = ("sender", "recipient")
GROUPS = {
    "sender_bank": ("sender_bank",),
    "recipient_bank": ("recipient_bank",),
    "bank_pair": ("sender_bank", "recipient_bank"),
    "country_pair": ("sender_country", "recipient_country"),
    "reporter_type": ("reporter_type",),
}


def age(row, other):
    return row.reported_at - other.reported_at


def last_days(rows, row, days):
    start = row.reported_at - timedelta(days)
    return [other for other in rows if start < other.reported_at <= row.reported_at]


def earlier(rows, row, days):
    return [other for other in last_days(rows, row, days) if other.reported_at < row.reported_at]


def days_between(row, moment):
    return (row.reported_at.date() - moment.date()).days


def days_before(rows, row, days):
    return [other for other in rows if 1 <= days_between(row, other.reported_at) <= days]


def hours_since(row, others):
    return min((age(row, other) / timedelta(hours=1) for other in others), default=None)


def alike(rows, row, *roles):
    key = attrgetter(*roles)
    return [other for other in rows if key(other) == key(row)]


def knows(row, *roles):
    return all(getattr(row, role) is not None for role in roles)


def total(rows):
    return sum(row.amount for row in rows)


def largest(rows):
    return max((row.amount for row in rows), default=None)


def ratio(above, below):
    return float(above) / float(below) if below else None


def mean(rows):
    return ratio(total(rows), len(rows))


def prefixed(prefix, values):
    return {f"{prefix}_{name}": value for name, value in values.items()}


class ByHand:
    """Each method is named after a family. What it leaves out is null."""

    def __init__(self, rows, events):
        self.rows, self.events = rows, events
        self.edges = sorted(
            {
                (r.reported_at, r.sender, r.recipient)
                for r in rows
                if knows(r, *ENDS) and r.sender != r.recipient
            }
        )
        self.is_new, self.is_link, self.labels_on = (
            cache(self._is_new),
            cache(self._is_link),
            cache(self._labels_on),
        )

    def report_fields(self, row):
        values = {role: getattr(row, role) for roles in GROUPS.values() for role in roles}
        for name, roles in (("cross_bank", GROUPS["bank_pair"]), ("cross_country", GROUPS["country_pair"])):
            values[name] = values[roles[0]] != values[roles[1]] if knows(row, *roles) else None
        if not row.occurred_at_missing:
            values["delay_hours"] = (row.reported_at - row.occurred_at) / timedelta(hours=1)
        return values | {
            "amount": row.amount,
            "log_amount": math.copysign(math.log1p(abs(row.amount)), row.amount),
            "hour": row.occurred_at.hour,
            "weekday": row.occurred_at.isoweekday(),
            "weekend": row.occurred_at.isoweekday() > 5,
            "input_kind": row.kind,
            "input_fee": row.fee,
        }

    def rolling_aggregates(self, row):
        return {
            f"{group}_{name}_{days}d": statistic(window)
            for group, roles in GROUPS.items()
            if knows(row, *roles)
            for days in (1, 7, 30)
            for window in [alike(last_days(self.rows, row, days), row, *roles)]
            for name, statistic in (("count", len), ("sum", total), ("mean", mean), ("max", largest))
        }

    def party_history(self, row):
        values = {}
        for end in ENDS:
            if knows(row, end):
                values |= prefixed(end, self._history(row, alike(self.rows, row, end)))
        if knows(row, *ENDS):
            pair = alike(self.rows, row, *ENDS)
            past = days_before(pair, row, 150)
            ages = [days_between(row, other.reported_at) for other in past]
            values |= {f"pair_count_{days}d": len(last_days(pair, row, days)) for days in (1, 7, 30)} | {
                "pair_sum_30d": total(last_days(pair, row, 30)),
                "pair_count_150d": len(past),
                "pair_idle_days": min(ages, default=None),
                "pair_days_known": max(ages, default=None),
                "pair_amount_to_mean": ratio(row.amount, mean(past)),
            }
        return values

    def _history(self, row, own):
        def to_mean(others):
            ratios = [ratio(other.amount, mean(days_before(own, other, 150))) for other in others]
            return [value for value in ratios if value is not None]

        past = days_before(own, row, 150)
        typical = past and math.exp(sum(math.log1p(abs(other.amount)) for other in past) / len(past))
        return {
            **{f"count_{days}d": len(last_days(own, row, days)) for days in (1, 7, 30)},
            **{f"sum_{days}d": total(last_days(own, row, days)) for days in (1, 7, 30)},
            "max_30d": largest(last_days(own, row, 30)),
            "idle_hours": hours_since(row, earlier(own, row, 30)),
            "count_150d": len(past),
            "mean_150d": mean(past),
            "amount_to_mean": ratio(row.amount, mean(past)),
            "amount_to_typical": ratio(1 + abs(row.amount), typical),
            "amount_to_max": ratio(row.amount, largest(past)),
            "spikes_14d": sum(value >= 3 for value in to_mean(earlier(own, row, 14))),
            "peak_7d": max(to_mean(earlier(own, row, 7)), default=None),
        }

    def _is_new(self, edge):
        return not any(
            other[1:] == edge[1:] and timedelta(0) < edge[0] - other[0] < timedelta(150)
            for other in self.edges
        )

    def _edges_before(self, moment, days):
        return [edge for edge in self.edges if timedelta(0) <= moment - edge[0] < timedelta(days)]

    def party_flows(self, row):
        def is_just_under(other):
            return 900 <= other.amount < 1000

        def band(other):
            return math.floor(24 * math.log10(other.amount)) if other.amount > 0 else None

        values = {"just_under_threshold": is_just_under(row)}
        for end, other_end, counterparties in (
            ("sender", "recipient", "recipients"),
            ("recipient", "sender", "senders"),
        ):
            if (party := getattr(row, end)) is None:
                continue
            paid = [other for other in self.rows if other.sender == party]
            got = [other for other in self.rows if other.recipient == party != other.sender]
            week = last_days(alike(self.rows, row, end), row, 7)
            own = {
                f"{counterparties}_7d": len({getattr(other, other_end) for other in week} - {None, party}),
                "like_amounts_7d": sum(band(other) == band(row) for other in week)
                if row.amount > 0
                else None,
                "just_under_7d": sum(map(is_just_under, last_days(paid if end == "sender" else got, row, 7))),
                "out_sum_7d": total(last_days(paid, row, 7)),
                "out_to_in_7d": ratio(total(last_days(paid, row, 7)), total(last_days(got, row, 7))),
                "in_max_3d": largest(last_days(got, row, 3)),
                "hours_since_paid": hours_since(row, last_days(got, row, 30)),
            }
            for days in (1, 7, 30):
                new = [edge for edge in self._edges_before(row.reported_at, days) if self.is_new(edge)]
                own[f"new_out_{days}d"] = sum(sender == party for _, sender, _ in new)
                own[f"new_in_{days}d"] = sum(recipient == party for _, _, recipient in new)
                own[f"in_sum_{days}d"] = total(last_days(got, row, days))
                own[f"in_count_{days}d"] = len(last_days(got, row, days))
                own[f"out_count_{days}d"] = len(last_days(paid, row, days))
            values |= prefixed(end, own)
        values["amount_to_in_max_3d"] = ratio(row.amount, values.get("sender_in_max_3d"))
        if (edge := (row.reported_at, row.sender, row.recipient)) in self.edges:
            back = [r for r in last_days(self.rows, row, 30) if (r.recipient, r.sender) == edge[1:]]
            latest = [r for r in back if r.reported_at == max(other.reported_at for other in back)]
            values |= self._shapes(edge) | {
                "first_contact": self.is_new(edge),
                "round_trip_hours": hours_since(row, back),
                "round_trip_ratio": ratio(row.amount, total(latest)),
            }
        return values

    def _is_link(self, edge):
        moment, sender, recipient = edge
        near = {
            (r.reported_at, r.sender, r.recipient)
            for r in self.rows
            if timedelta(0) <= moment - r.reported_at < timedelta(10)
        }
        return sum(e[1] == sender for e in near) <= 32 and sum(e[2] == recipient != e[1] for e in near) <= 32

    def _shapes(self, edge):
        moment, u, v = edge
        links = [e for e in self._edges_before(moment, 10) if self.is_link(e) and self.is_link(edge)]
        new = {(a, b): t for t, a, b in links if self.is_new((t, a, b)) and self.is_new(edge)}
        twice = [(t2, a, b) for t1, s, a in links if s == v for t2, m, b in links if m == a and t1 <= t2]
        fours = {
            (a, b)
            for t2, a, b in twice
            for t3, s, r in links
            if (s, r) == (b, u) and t2 <= t3 and len({u, v, a, b}) == 4
        }
        routes = {
            middle
            for (origin, middle), first in new.items()
            if middle != u and origin != v and (origin, u) in new
            if (middle, v) in new and first <= new[middle, v]
        }
        shared = {(x, w) for x, w in new if x != u and w != v and (u, w) in new and (x, v) in new}
        return {
            "cycles_of_3": len({a for _, a, b in twice if b == u}),
            "cycles_of_4": len(fours),
            "parallel_routes": len(routes),
            "shared_payers": len({x for x, _ in shared}),
            "shared_links": len(shared),
        }

    def party_chains(self, row):
        same_kind = alike(self.rows, row, "kind")
        arrivals = [r for r in same_kind if r.sender != r.recipient]

        def feeding(payment):
            """What the payment's sender received at the last instant before it."""
            got = [
                r
                for r in earlier(arrivals, payment, 7)
                if knows(r, "recipient") and r.recipient == payment.sender
            ]
            return [r for r in got if r.reported_at == max(other.reported_at for other in got)]

        values = {}
        if knows(row, "recipient"):
            values["received_30d"] = len(last_days(alike(arrivals, row, "recipient"), row, 30))
        if knows(row, "sender"):
            chain, link = [], feeding(row)
            while link and len(chain) < 4:
                chain.append(link)
                onward = [(fed[0].reported_at, r.sender, fed) for r in link if (fed := feeding(r))]
                link = max(onward, key=lambda choice: choice[:2])[2] if onward else []
            for hop, link in enumerate(chain, 1):
                values |= {f"hours_{hop}": hours_since(row, link), f"amount_{hop}": largest(link)}
            sent = alike(same_kind, row, "sender")
            values |= {
                "length": len(chain),
                "largest": largest([r for link in chain for r in link]),
                "passed_on": ratio(row.amount, values.get("amount_1")),
                "sent_30d": len(last_days(sent, row, 30)),
                "sent_max_7d": largest(earlier(sent, row, 7)),
            }
        return prefixed("chain_1", values)

    def _labels_on(self, day):
        """Each row's label as it stood at the start of the day, with its age in days."""
        known = sorted((e for e in self.events if e.known_at.date() < day), key=lambda e: e.known_at)
        latest = {event.row_key: event for event in known}.values()
        aged = [((day - event.known_at.date()).days, event) for event in latest if event.label is not None]
        return [(days, event) for days, event in aged if days <= 150]

    def known_risk(self, row):
        labels, values = self.labels_on(row.reported_at.date()), {}
        for group, roles in GROUPS.items():
            if knows(row, *roles):
                own = [(days, event) for days, event in labels if alike([event], row, *roles)]
                values[f"{group}_positives_150d"] = sum(event.label for _, event in own)
                for window in (30, 150):
                    found = [event.label for days, event in own if days <= window]
                    values[f"{group}_rate_{window}d"] = sum(found) / (len(found) + 20)
        for end in ENDS:
            if knows(row, end):
                values |= prefixed(end, self._party_risk(row, getattr(row, end), labels))
        for days in (30, 150) if knows(row, *ENDS) else ():
            values[f"both_ends_positives_{days}d"] = min(values[f"{end}_positives_{days}d"] for end in ENDS)
        return values

    def _party_risk(self, row, party, labels):
        def was_risky(other, moment):
            return any(e.label and other in (e.sender, e.recipient) for _, e in self.labels_on(moment.date()))

        own = [(days, event) for days, event in labels if party in (event.sender, event.recipient)]
        ages = [days for days, event in own if event.label]
        amount = mean([event for days, event in own if event.label and days <= 30])
        values = {
            "positives_sent_150d": sum(event.label and event.sender == party for _, event in own),
            "days_since_positive": min(ages, default=None),
            "days_of_positives": max((days for days in ages if days <= 30), default=None),
            "positive_amount": amount,
            "amount_to_positive": ratio(row.amount, amount),
        }
        if values["days_of_positives"]:
            newest_negative = min([31, *(days for days, event in own if not event.label)])
            values["positive_streak_days"] = newest_negative - min(ages)
        for window in (7, 30, 150):
            found = [event.label for days, event in own if days <= window]
            values |= {f"positives_{window}d": sum(found), f"rate_{window}d": sum(found) / (len(found) + 1)}
        for window in (7, 21):
            new = [edge for edge in self._edges_before(row.reported_at, window) if self.is_new(edge)]
            values[f"risky_out_{window}d"] = sum(a == party and was_risky(b, t) for t, a, b in new)
            values[f"risky_in_{window}d"] = sum(b == party and was_risky(a, t) for t, a, b in new)
        return values
