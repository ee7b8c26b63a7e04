"""How money moves through the two ends of a row."""

from aml_pipeline.features.family import Family, Topic
from aml_pipeline.features.inputs import PARTIES


def _topic(end: str, name: str, measures: tuple[str, ...], wording: str) -> Topic:
    return Topic(
        f"{end}_{name}",
        {
            f"{end}_{measure}_{days}d": f"The {end}'s {measure} in {days} days."
            for measure in measures
            for days in (1, 7, 30)
        },
        (f"{end} " + wording.replace("END", end), f"{end} is not known"),
    )


_TOPICS = [
    Topic(
        "first_contact",
        {"first_contact": "1 if the sender has not paid the recipient in 120 days."},
        ("{first_contact:yes}sender had not paid this recipient in 120 days", "not a first contact"),
    ),
    _topic("sender", "inflow", ("in_count", "in_sum"), "received {END_in_sum_7d:amount} in 7 days"),
    _topic("recipient", "outflow", ("out_count", "out_sum"), "sent {END_out_sum_7d:amount} in 7 days"),
    *(
        _topic(end, "fan_in", ("new_in",), "was paid by {END_new_in_7d:count new sender} in 7 days")
        for end in PARTIES
    ),
    *(
        _topic(end, "fan_out", ("new_out",), "paid {END_new_out_7d:count new recipient} in 7 days")
        for end in PARTIES
    ),
]

FAMILY = Family(
    name="party_flows",
    description="Money in and out of both ends, and their new counterparties.",
    lookback_days=180,
    roles=PARTIES,
    topics=lambda register: _TOPICS,
    settings=lambda register: {},
)
