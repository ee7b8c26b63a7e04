"""The paper's rolling aggregates."""

from typing import NamedTuple

from aml_pipeline.config.register import RegisterSettings
from aml_pipeline.features.family import Family, Topic
from aml_pipeline.features.inputs import BANKS, COUNTRIES, lacking, why_left_out
from aml_pipeline.features.wording import PERIODS


class Group(NamedTuple):
    roles: tuple[str, ...]
    which: str
    """Completes "the reports ..."."""


# The narrowest comes first, since a reason names the first that a row has.
GROUPS = {
    "bank_pair": Group(BANKS, "between these banks"),
    "sender_bank": Group(("sender_bank",), "from the sender's bank"),
    "recipient_bank": Group(("recipient_bank",), "to the recipient's bank"),
    "country_pair": Group(COUNTRIES, "between these countries"),
    "reporter_type": Group(("reporter_type",), "from this type of reporter"),
}
_STATISTICS = {"count": "Number", "sum": "Total amount", "mean": "Mean amount", "max": "Largest amount"}


def usable_groups(register: RegisterSettings) -> dict[str, list[str]]:
    """The roles of each group that the register's columns allow."""
    return {name: list(group.roles) for name, group in GROUPS.items() if not lacking(register, group.roles)}


def groups_left_out(register: RegisterSettings, family: str) -> list[str]:
    return [
        sentence
        for name, group in GROUPS.items()
        for sentence in why_left_out(register, f"{family} by {name}", group.roles)
    ]


def _topics(register: RegisterSettings) -> list[Topic]:
    groups = {name: GROUPS[name].which for name in usable_groups(register)}
    descriptions = {
        f"{group}_{statistic}_{days}d": f"{meaning} of the reports {which} in {period}."
        for group, which in groups.items()
        for days, period in PERIODS.items()
        for statistic, meaning in _STATISTICS.items()
    }
    wordings = [
        f"{{{group}_count_7d:count report}} {which} in 7 days, worth {{{group}_sum_7d:amount}}"
        for group, which in groups.items()
    ]
    fallback = "no bank, route or reporter is given to compare volumes with"
    return [Topic("volume", descriptions, (*wordings, fallback))] if groups else []


FAMILY = Family(
    name="rolling_aggregates",
    description="Count, sum, mean and maximum over 1, 7 and 30 days, by bank, route and type of reporter.",
    lookback_days=max(PERIODS),
    topics=_topics,
    settings=lambda register: {"keys": usable_groups(register), "windows": list(PERIODS)},
    parts_left_out=lambda register: groups_left_out(register, "rolling_aggregates"),
)
