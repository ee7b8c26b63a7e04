"""Positives among the labels that were known at the time."""

from aml_pipeline.config.register import RegisterSettings
from aml_pipeline.features.family import Family, Topic
from aml_pipeline.features.inputs import COUNTRIES, lacking

_KEYS = {
    "sender": (("sender",), ("sender",)),
    "recipient": (("recipient",), ("recipient",)),
    "sender_paid": (("sender",), ("recipient",)),
    "recipient_paying": (("recipient",), ("sender",)),
    "sender_bank": (("sender_bank",), ("sender_bank",)),
    "recipient_bank": (("recipient_bank",), ("recipient_bank",)),
    "country_pair": (COUNTRIES, COUNTRIES),
}


def _keys(register: RegisterSettings) -> dict[str, tuple[tuple[str, ...], tuple[str, ...]]]:
    return {key: roles for key, roles in _KEYS.items() if not lacking(register, roles[0] + roles[1])}


def _topic(key: str) -> Topic:
    descriptions = {
        f"{key}_{measure}_{days}d": f"Known {measure} of the {key} in {days} days."
        for measure in ("positives", "rate")
        for days in (7, 30, 180)
    } | {f"{key}_days_since_positive": f"Days since a positive of the {key} became known."}
    wordings = (f"{key} has {{{key}_positives_180d:count known positive}} in 180 days", f"{key} is not known")
    return Topic(f"{key}_risk", descriptions, wordings)


FAMILY = Family(
    name="known_risk",
    description="Positives among the labels known before the row's day, for its parties, banks and route.",
    lookback_days=0,
    label_lookback_days=180,
    topics=lambda register: [_topic(key) for key in _keys(register)],
    settings=lambda register: {"keys": _keys(register)},
)
