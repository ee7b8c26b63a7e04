"""Which of the register's raw inputs the features may read."""

from aml_pipeline.config.register import RegisterSettings

PARTIES = ("sender", "recipient")
BANKS = ("sender_bank", "recipient_bank")
COUNTRIES = ("sender_country", "recipient_country")


def doubted(register: RegisterSettings) -> list[str]:
    """The entries of `columns.doubtful` that are in force."""
    if register.outcomes_only:
        return []
    kept = register.columns.paper_keeps if register.recipe == "paper" else ()
    return [entry for entry in register.columns.doubtful if entry not in kept]


def is_withheld(register: RegisterSettings, *names: str | None) -> bool:
    """Whether the input that goes by these names is dropped or doubted as a whole."""
    return not {*register.features.drop, *doubted(register)}.isdisjoint(names)


def masked_values(register: RegisterSettings, *names: str | None) -> list[str]:
    """The doubted values of the input that goes by these names."""
    return sorted(
        {
            entry.removeprefix(f"{name}=")
            for entry in doubted(register)
            for name in names
            if name is not None and entry.startswith(f"{name}=")
        }
    )


def is_usable(register: RegisterSettings, *names: str | None) -> bool:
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
