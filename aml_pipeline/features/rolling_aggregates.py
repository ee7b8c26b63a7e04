"""The paper's rolling aggregates."""

from aml_pipeline.config.register import RegisterSettings
from aml_pipeline.features.family import Family, Topic
from aml_pipeline.features.inputs import BANKS, COUNTRIES, lacking, why_left_out

_DAYS = (1, 7, 30)
_STATISTICS = {"count": "Number", "sum": "Total amount", "mean": "Mean amount", "max": "Largest amount"}
_KEYS = {
    "sender_bank": (("sender_bank",), "from the sender's bank"),
    "recipient_bank": (("recipient_bank",), "to the recipient's bank"),
    "bank_pair": (BANKS, "between these two banks"),
    "country_pair": (COUNTRIES, "on this route of countries"),
    "reporter_type": (("reporter_type",), "from this type of reporter"),
}


def _keys(register: RegisterSettings) -> dict[str, list[str]]:
    return {key: list(roles) for key, (roles, _) in _KEYS.items() if not lacking(register, roles)}


def _topic(key: str) -> Topic:
    which = _KEYS[key][1]
    return Topic(
        f"{key}_volume",
        {
            f"{key}_{statistic}_{days}d": f"{meaning} of the reports {which} in {24 * days} hours."
            if days == 1
            else f"{meaning} of the reports {which} in {days} days."
            for days in _DAYS
            for statistic, meaning in _STATISTICS.items()
        },
        (
            f"{{{key}_count_7d:count report}} {which} in 7 days, worth {{{key}_sum_7d:amount}}",
            f"the volume of reports {which} is not known",
        ),
    )


FAMILY = Family(
    name="rolling_aggregates",
    description="Count, sum, mean and maximum over 1, 7 and 30 days, by bank, route and type of reporter.",
    lookback_days=max(_DAYS),
    topics=lambda register: [_topic(key) for key in _keys(register)],
    settings=lambda register: {"keys": _keys(register), "windows": list(_DAYS)},
    parts_left_out=lambda register: [
        sentence
        for key, (roles, _) in _KEYS.items()
        for sentence in why_left_out(register, f"rolling_aggregates by {key}", roles)
    ],
)
