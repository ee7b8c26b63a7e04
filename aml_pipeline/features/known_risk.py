"""Positives among the labels that were known at the time."""

from aml_pipeline.config.register import RegisterSettings
from aml_pipeline.features.family import Family, Topic
from aml_pipeline.features.inputs import PARTIES, lacking, why_left_out
from aml_pipeline.features.rolling_aggregates import GROUPS, groups_left_out, usable_groups


def _party_topic(end: str) -> Topic:
    descriptions = {
        f"positives_{days}d": f"Positives of the {end}, at either end, that became known in {days} days."
        for days in (7, 30, 150)
    } | {
        "positives_sent_150d": "Those of the 150 days in which it was the sender.",
        "rate_7d": f"The {end}'s positives over 1 + its labels, of those that became known in 7 days.",
        "rate_30d": "The same for 30 days.",
        "days_since_positive": f"Days since the {end}'s newest positive became known.",
        "days_of_positives": "Days since the oldest of its positives of 30 days became known.",
        "positive_streak_days": "Days from its newest negative to its newest positive, within 30 days.",
        "positive_amount": "Mean amount of its positives of 30 days.",
        "amount_to_positive": "The amount over that mean.",
    }
    return Topic(
        f"{end}_risk",
        {f"{end}_{name}": description for name, description in descriptions.items()},
        (
            f"{end} was party to {{{end}_positives_150d:some report}} found suspicious in 150 days, "
            f"most recently {{{end}_days_since_positive:days}} ago",
            f"{{{end}_positives_150d:no}}{end} was party to no report found suspicious in 150 days",
            f"{end} is not identified",
        ),
    )


def _neighbour_topic(end: str) -> Topic:
    directions = {"in": f"New parties that paid the {end}", "out": f"New parties that the {end} paid"}
    suspicious = "with reports found suspicious"
    paid_by, paid = f"{{{end}_risky_in_21d:some new sender}}", f"{{{end}_risky_out_21d:some new recipient}}"
    return Topic(
        f"{end}_neighbours",
        {
            f"{end}_risky_{direction}_{days}d": f"{who} in {days} days and that had a known positive then."
            for direction, who in directions.items()
            for days in (7, 21)
        },
        (
            f"in 21 days, {end} dealt with {paid_by} and {paid} {suspicious}",
            f"in 21 days, {end} was paid by {paid_by} {suspicious}",
            f"in 21 days, {end} paid {paid} {suspicious}",
            f"{{{end}_risky_in_21d:no}}in 21 days, {end} had no new counterparty {suspicious}",
            f"{end} is not identified",
        ),
    )


_BOTH_ENDS = Topic(
    "both_ends_risk",
    {
        f"both_ends_positives_{days}d": f"The lesser of the two ends' positives of {days} days."
        for days in (30, 150)
    },
    (
        "each end was party to at least {both_ends_positives_150d:some report} found suspicious in 150 days",
        "{both_ends_positives_150d:no}at most one end was party to a report found suspicious in 150 days",
        "one end of the payment is not identified",
    ),
)


_SUBJECTS = {
    "banks": ("bank_pair", "sender_bank", "recipient_bank"),
    "countries": ("country_pair",),
    "reporter": ("reporter_type",),
}


def _group_topic(subject: str, groups: list[str]) -> Topic:
    descriptions: dict[str, str] = {}
    wordings = []
    for group in groups:
        which = GROUPS[group].which
        descriptions |= {
            f"{group}_positives_150d": f"Positives {which} that became known in 150 days.",
            f"{group}_rate_150d": f"Positives over 20 + labels, {which}, that became known in 150 days.",
            f"{group}_rate_30d": "The same for 30 days.",
        }
        wordings.append(f"{{{group}_positives_150d:some report}} {which} found suspicious in 150 days")
    fallback = f"no report found suspicious in 150 days is on record for its {subject}"
    return Topic(f"{subject}_risk", descriptions, (*wordings, fallback))


def _topics(register: RegisterSettings) -> list[Topic]:
    groups = [
        _group_topic(subject, usable)
        for subject, members in _SUBJECTS.items()
        if (usable := [group for group in members if group in usable_groups(register)])
    ]
    if lacking(register, PARTIES):
        return groups
    return [*map(_party_topic, PARTIES), _BOTH_ENDS, *map(_neighbour_topic, PARTIES), *groups]


FAMILY = Family(
    name="known_risk",
    description="Positives known before the row's day: of its parties, their neighbours, banks and route.",
    lookback_days=172,
    label_lookback_days=172,
    topics=_topics,
    settings=lambda register: {"groups": usable_groups(register), "parties": not lacking(register, PARTIES)},
    parts_left_out=lambda register: (
        why_left_out(register, "known_risk of parties", PARTIES) + groups_left_out(register, "known_risk")
    ),
)
