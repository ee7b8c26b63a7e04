"""What the two ends of a row, and their pair, usually do."""

from aml_pipeline.features.family import Family, Topic
from aml_pipeline.features.inputs import PARTIES
from aml_pipeline.features.wording import PERIODS


def _topics(end: str, verb: str) -> list[Topic]:
    theirs = f"the payments that the {end} {verb}"
    activity = Topic(
        f"{end}_activity",
        {f"{end}_count_{days}d": f"Number of {theirs} in {period}." for days, period in PERIODS.items()}
        | {f"{end}_sum_{days}d": f"Total of {theirs} in {period}." for days, period in PERIODS.items()}
        | {
            f"{end}_max_30d": f"Largest of {theirs} in 30 days.",
            f"{end}_count_150d": f"Number of {theirs} in the 150 days before this day.",
            f"{end}_idle_hours": f"Hours since the last earlier one of {theirs}, within 30 days.",
        },
        (
            f"{end} {verb} {{{end}_count_7d:count payment}} worth {{{end}_sum_7d:amount}} in 7 days, "
            f"and {{{end}_count_30d:number}} in 30 days",
            f"{end} is not identified",
        ),
    )
    against_habit = f"the amount is {{{end}_amount_to_mean:number}} times the {end}'s mean"
    habit = Topic(
        f"{end}_habit",
        {
            f"{end}_mean_150d": f"Mean of {theirs} in the 150 days before this day.",
            f"{end}_amount_to_mean": "The amount over that mean.",
            f"{end}_amount_to_typical": f"1 + the amount, over the geometric mean of 1 + each of {theirs}.",
            f"{end}_amount_to_max": f"The amount over the largest of {theirs} in those 150 days.",
            f"{end}_spikes_14d": f"Earlier ones of {theirs} in 14 days that were 3 times its mean or more.",
            f"{end}_peak_7d": f"Highest ratio to its mean among the earlier ones of {theirs} in 7 days.",
        },
        (
            f"{against_habit}, after {{{end}_spikes_14d:some unusually large payment}} in 14 days",
            f"{against_habit} of {{{end}_mean_150d:amount}}",
            f"{end} has no usual amount to compare with",
        ),
    )
    return [activity, habit]


_PAIR = Topic(
    "pair_history",
    {
        f"pair_count_{days}d": f"Payments from this sender to this recipient in {p}."
        for days, p in PERIODS.items()
    }
    | {
        "pair_sum_30d": "Their total in 30 days.",
        "pair_count_150d": "Payments from this sender to this recipient in the 150 days before this day.",
        "pair_idle_days": "Days since the last of those.",
        "pair_days_known": "Days since the first of those.",
        "pair_amount_to_mean": "The amount over the mean of those.",
    },
    (
        "sender made {pair_count_150d:some payment} to this recipient in the previous 150 days, "
        "the last {pair_idle_days:days} ago",
        "{pair_count_150d:no}sender made no payment to this recipient in the previous 150 days",
        "one end of the payment is not identified",
    ),
)

FAMILY = Family(
    name="party_history",
    description="What the sender, the recipient and their pair usually do, and how this row compares.",
    lookback_days=165,
    roles=PARTIES,
    topics=lambda register: [*_topics("sender", "sent"), *_topics("recipient", "received"), _PAIR],
    settings=lambda register: {},
    measures="history",
)
