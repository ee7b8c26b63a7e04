"""Settings for reading users' files and mapping their columns."""

from typing import Literal

from aml_pipeline.config.section import Section


class FileSettings(Section):
    """How files are read, in every job."""


class RegisterColumns(Section):
    """Role = the column of your file. A column that is not named here is never a feature."""

    id: str | None = None
    occurred_at: str
    reported_at: str | None = None
    amount: str
    sender: str | None = None
    recipient: str | None = None
    sender_bank: str | None = None
    recipient_bank: str | None = None
    sender_country: str | None = None
    recipient_country: str | None = None
    reporter_type: str | None = None
    label: str | None = None
    positive: tuple[str, ...] = ("1",)
    categorical: tuple[str, ...] = ()
    numeric: tuple[str, ...] = ()
    doubtful: tuple[str, ...] = ()
    """Inputs that may be written together with the label: a column, `COLUMN=value` or `delay_hours`."""

    def maps(self, *roles: str) -> bool:
        return all(getattr(self, role) is not None for role in roles)

    @property
    def categorical_inputs(self) -> tuple[str, ...]:
        """The further text columns, as the `transactions` table names them."""
        return self.categorical

    @property
    def numeric_inputs(self) -> tuple[str, ...]:
        """The further number columns, as the `transactions` table names them."""
        return self.numeric


class OutcomeSettings(Section):
    """A folder of files with `id`, `label` and `decided_at`."""

    inbox: str = "outcomes"
    unreviewed: Literal["negative", "unknown"] | None = None
    """What a row without an outcome means. Required where outcomes are the only label."""
