"""The report's own fields."""

import re
from typing import Any, NamedTuple

from aml_pipeline.config.register import RegisterSettings
from aml_pipeline.errors import Refusal
from aml_pipeline.features.family import Family, Topic
from aml_pipeline.features.inputs import BANKS, COUNTRIES, is_among, is_withheld, lacking, masked_values
from aml_pipeline.features.wording import verbatim

_ROLES = (*BANKS, *COUNTRIES, "reporter_type")

_TOPICS = {
    "amount": {"amount": "The amount.", "log_amount": "The logarithm of 1 + the amount, with its sign."},
    "timing": {
        "hour": "Hour of the operation, 0 to 23.",
        "weekday": "Weekday of the operation, from 1 for Monday.",
        "weekend": "1 if the operation was on a Saturday or Sunday.",
        "calendar_month": "Month of the operation, 1 to 12.",
    },
    "delay": {"delay_hours": "Hours from the operation to its report."},
    "banks": {
        "sender_bank": "The sender's bank.",
        "recipient_bank": "The recipient's bank.",
        "cross_bank": "1 if the two banks differ.",
    },
    "countries": {
        "sender_country": "The sender's country.",
        "recipient_country": "The recipient's country.",
        "cross_country": "1 if the two countries differ.",
    },
    "reporter": {"reporter_type": "The type of the reporting institution."},
}
_WORDINGS = {
    "amount": ("the amount is {amount:amount}", "the amount"),
    "timing": (
        "{hour:yes}made on a {weekday:weekday} between {hour:clock}:00 and {hour:clock}:59",
        "made on a {weekday:weekday}",
        "the time of the operation",
    ),
    "delay": (
        "{delay_hours:yes}reported {delay_hours:hours} after the operation",
        "{delay_hours:no}reported no later than the time of the operation",
        "the time of the operation is not given",
    ),
    "banks": (
        "sent from {sender_bank:text} to {recipient_bank:text}",
        "sent from {sender_bank:text}",
        "sent to {recipient_bank:text}",
        "no bank is given",
    ),
    "countries": (
        "{cross_country:no}stays within {sender_country:text}",
        "goes from {sender_country:text} to {recipient_country:text}",
        "comes from {sender_country:text}",
        "goes to {recipient_country:text}",
        "no country is given",
    ),
    "reporter": ("filed by a reporter of type {reporter_type:text}", "the reporter's type is not given"),
}


class Input(NamedTuple):
    """A column of `transactions` that is a feature as it stands."""

    feature: str
    column: str
    """Its name in `transactions`."""
    given_as: str
    """Its name in the user's files."""
    categorical: bool


def further_inputs(register: RegisterSettings) -> list[Input]:
    """The user's further columns, under names that no library rejects and no other feature has."""
    columns = register.columns
    found: dict[str, Input] = {}
    for column, given_as in columns.inputs.items():
        stem = feature = "input_" + re.sub(r"\W+", "_", given_as.lower()).strip("_")
        number = 1
        while feature in found:
            number += 1
            feature = f"{stem}_{number}"
        found[feature] = Input(feature, column, given_as, column in columns.categorical_inputs)
    return list(found.values())


def check_drop(register: RegisterSettings) -> None:
    """Refuses a `drop` entry that names nothing, which would leave in what the user meant to be out."""
    known = {name for descriptions in _TOPICS.values() for name in descriptions} - {"log_amount"}
    known |= {entry.given_as for entry in _inputs(register)} | {register.columns.amount}
    for name in register.features.drop:
        if not is_among(name, known):
            raise Refusal(
                f"aml.toml: register.features.drop names {name!r}, which is not an input. "
                f"The inputs are: {', '.join(sorted(known))}."
            )


def _inputs(register: RegisterSettings) -> list[Input]:
    columns = register.columns
    roles = [Input(role, role, getattr(columns, role), True) for role in _ROLES if columns.maps(role)]
    return roles + further_inputs(register)


def _kept_inputs(register: RegisterSettings) -> list[Input]:
    return [entry for entry in _inputs(register) if not is_withheld(register, entry.column, entry.given_as)]


def _derived(register: RegisterSettings) -> dict[str, str]:
    """The fields that are worked out, each with the name that drops it."""
    possible = {
        "hour": True,
        "weekday": True,
        "weekend": True,
        "calendar_month": register.recipe == "paper",
        "delay_hours": register.columns.maps("reported_at"),
        "cross_bank": not lacking(register, BANKS),
        "cross_country": not lacking(register, COUNTRIES),
    }
    fields = {name: name for name, exists in possible.items() if exists and not is_withheld(register, name)}
    if not is_withheld(register, "amount", register.columns.amount):
        fields |= {"amount": "amount", "log_amount": "amount"}
    return fields


def _topics(register: RegisterSettings) -> list[Topic]:
    inputs = _kept_inputs(register)
    raw = _derived(register) | {entry.feature: entry.given_as for entry in inputs}
    categorical = frozenset(entry.feature for entry in inputs if entry.categorical)
    topics = [
        Topic(name, kept, _WORDINGS[name], categorical, raw)
        for name, descriptions in _TOPICS.items()
        if (kept := {feature: text for feature, text in descriptions.items() if feature in raw})
    ]
    for entry in inputs:
        if entry.feature not in _ROLES:
            label, style = verbatim(entry.given_as), "text" if entry.categorical else "number"
            wordings = (f"{label} is {{{entry.feature}:{style}}}", f"{label} is not given")
            descriptions = {entry.feature: f"The column {entry.given_as}."}
            topics.append(Topic(entry.feature, descriptions, wordings, categorical, raw))
    return topics


def _settings(register: RegisterSettings) -> dict[str, Any]:
    return {
        "derived": list(_derived(register)),
        "by_reporter": not lacking(register, ("reporter_type",)),
        "inputs": [
            {
                "feature": entry.feature,
                "column": entry.column,
                "categorical": entry.categorical,
                "masked": masked_values(register, entry.column, entry.given_as),
            }
            for entry in _kept_inputs(register)
        ],
    }


FAMILY = Family(
    name="report_fields",
    description="What the report itself says: time, amount, banks, countries and your further columns.",
    lookback_days=30,
    topics=_topics,
    settings=_settings,
)
