"""The feature families, and which of them a register has. Light enough for the Dagster definitions."""

from aml_pipeline.config.register import RegisterSettings
from aml_pipeline.features import (
    known_risk,
    party_chains,
    party_flows,
    party_graph,
    party_history,
    report_fields,
    rolling_aggregates,
)
from aml_pipeline.features.family import Family, Feature
from aml_pipeline.features.inputs import why_left_out

__all__ = ["FAMILIES", "Family", "Feature", "active_families", "active_features", "left_out"]

_PAPER = (report_fields.FAMILY, rolling_aggregates.FAMILY)
FAMILIES = (
    *_PAPER,
    party_history.FAMILY,
    party_flows.FAMILY,
    party_chains.FAMILY,
    known_risk.FAMILY,
    party_graph.FAMILY,
)


def active_families(register: RegisterSettings) -> list[Family]:
    """The families of the register's recipe that its columns allow."""
    report_fields.check_drop(register)
    return [
        family
        for family in _wanted(register)
        if not _why_left_out(register, family) and family.topics(register)
    ]


def active_features(register: RegisterSettings) -> list[Feature]:
    return [feature for family in active_families(register) for feature in family.features(register)]


def left_out(register: RegisterSettings) -> list[str]:
    """A sentence for each family, or part of one, that the register's columns do not allow."""
    return [
        sentence
        for family in _wanted(register)
        for sentence in _why_left_out(register, family) or family.parts_left_out(register)
    ]


def _wanted(register: RegisterSettings) -> list[Family]:
    if register.recipe == "paper":
        return list(_PAPER)
    return [
        family for family in FAMILIES if register.features.party_graph or family is not party_graph.FAMILY
    ]


def _why_left_out(register: RegisterSettings, family: Family) -> list[str]:
    if family.label_lookback_days is not None and not register.has_labels:
        return [f"Left out: {family.name}, since label is not mapped and there are no outcomes."]
    return why_left_out(register, family.name, family.roles)
