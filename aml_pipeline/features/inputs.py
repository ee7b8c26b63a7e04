"""Which of the register's raw inputs the features may read."""

from collections.abc import Iterable

from aml_pipeline.config.register import RegisterSettings
from aml_pipeline.extracts.contract import name_key

PARTIES = ("sender", "recipient")
BANKS = ("sender_bank", "recipient_bank")
COUNTRIES = ("sender_country", "recipient_country")


def doubted(register: RegisterSettings) -> list[str]:
    """The entries of `columns.doubtful` that are in force."""
    if register.outcomes_only:
        return []
    kept = register.columns.paper_keeps if register.recipe == "paper" else ()
    return [entry for entry in register.columns.doubtful if not is_among(entry, kept)]


def is_among(name: str, names: Iterable[str]) -> bool:
    """Names match here as they do in a file's header, whatever their case and spacing."""
    return name_key(name) in map(name_key, names)


def is_withheld(register: RegisterSettings, *names: str) -> bool:
    """Whether the input that goes by these names is dropped or doubted as a whole."""
    return any(is_among(entry, names) for entry in (*register.features.drop, *doubted(register)))


def masked_values(register: RegisterSettings, *names: str) -> list[str]:
    """The doubted values of the input that goes by these names."""
    entries = (entry.partition("=") for entry in doubted(register))
    return sorted({value.strip() for name, equals, value in entries if equals and is_among(name, names)})


def is_usable(register: RegisterSettings, *names: str) -> bool:
    """Whether rows may be grouped by this input: a masked value would show in its group's figures."""
    return not is_withheld(register, *names) and not masked_values(register, *names)


def lacking(register: RegisterSettings, roles: tuple[str, ...]) -> list[str]:
    """Those of the roles that are not mapped, or that rows may not be grouped by."""
    columns = register.columns
    return [
        role
        for role in roles
        if not columns.maps(role) or not is_usable(register, role, getattr(columns, role))
    ]


def why_left_out(register: RegisterSettings, what: str, roles: tuple[str, ...]) -> list[str]:
    """A sentence if `what` lacks any of the roles."""
    causes = [
        f"{role} is {'dropped or doubtful' if register.columns.maps(role) else 'not mapped'}"
        for role in lacking(register, roles)
    ]
    return [f"Left out: {what}, since {' and '.join(causes)}."] if causes else []
