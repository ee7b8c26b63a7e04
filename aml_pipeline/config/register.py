"""Settings for register monitoring."""

from typing import Literal, Self

from pydantic import Field, model_validator

from aml_pipeline.config.extracts import OutcomeSettings, RegisterColumns
from aml_pipeline.config.features import FeatureSettings
from aml_pipeline.config.graph import GraphSettings
from aml_pipeline.config.section import Month, Section


class TrainingSettings(Section):
    """Which rows a month's model learns from."""

    negatives_per_positive: int = Field(50, ge=1)
    """Negatives sampled for each positive."""
    min_negatives: int = Field(15_000, ge=1)
    """Negatives sampled however few the positives are."""
    max_negatives: int = Field(100_000, ge=1)
    """Negatives sampled however many the positives are."""
    min_positives: int = Field(20, ge=2)
    """Known positives that a month needs. With fewer it is warm-up."""
    validation_days: int = Field(28, ge=1)
    """The newest days of due labels, kept for calibration and blending."""
    validation_positives: int = Field(40, ge=1)
    """The validation window widens until it holds this many, or a third of all positives."""
    pooled_months: int = Field(3, ge=1)
    """Months of validation predictions that the blend is fitted on, its own included."""
    accepted_leaks: tuple[str, ...] = ()
    """Columns that stay in although the leak audit finds that they all but give the label."""


class QueueSettings(Section):
    """How much of each day analysts review."""

    share: float = Field(0.05, gt=0, le=1)
    """The top share of each day's rows, rounded up."""
    per_day: int | None = Field(None, ge=1)
    """A fixed number of rows a day, in place of the share."""
    sample_share: float = Field(0.002, ge=0, le=1)
    """Where outcomes are the only label: the share of rows below the cut that is queued at random."""


class AutomationSettings(Section):
    """The sensor, the schedule and `aml status --check`."""

    settle_seconds: int = Field(10, ge=0)
    """A file has finished arriving once it has not changed for this long."""
    wait_days: int = Field(3, ge=0, le=27)
    """How long retraining waits for the last day of the old month."""
    overdue_days: int = Field(4, ge=1)
    """A file is overdue when the newest row is older than this. Not checked once `last_month` is over."""


class RegisterSettings(Section):
    """The main job: ranking transaction reports."""

    preset: str | None = None
    """Fills the columns and their defaults: `fm1`, `amlworld` or `icij`."""
    inbox: str = "inbox"
    """The folder that extracts arrive in."""
    first_month: Month
    """The first month of the register."""
    last_month: Month | None = None
    """The last month of historical data. Leave it out for a live register."""
    first_scored_month: Month | None = None
    """Default: the first month with enough known positives."""
    label_delay_days: int = Field(30, ge=0, le=3650)
    """Days from a row's report until its label is known."""
    recipe: Literal["default", "paper"] = "default"
    """`paper` has the features, class weights and sizes as published."""
    promotion: Literal["automatic", "manual"] = "automatic"
    """With `manual`, a new model waits for `aml promote`."""
    columns: RegisterColumns
    outcomes: OutcomeSettings | None = None
    features: FeatureSettings = FeatureSettings()
    graph: GraphSettings = GraphSettings()
    training: TrainingSettings = TrainingSettings()
    queue: QueueSettings = QueueSettings()
    automation: AutomationSettings = AutomationSettings()

    @property
    def has_labels(self) -> bool:
        return self.columns.maps("label") or self.outcomes is not None

    @property
    def outcomes_only(self) -> bool:
        return self.outcomes is not None and not self.columns.maps("label")

    @property
    def sample_share(self) -> float:
        """The share of rows below the cut that is queued at random."""
        return self.queue.sample_share if self.outcomes_only else 0.0

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.last_month and self.last_month < self.first_month:
            raise ValueError(f"last_month {self.last_month} is before first_month {self.first_month}")
        if self.first_scored_month and self.first_scored_month < self.first_month:
            raise ValueError(f"first_scored_month is before first_month {self.first_month}")
        if self.outcomes and self.outcomes_only and self.outcomes.unreviewed is None:
            raise ValueError(
                "outcomes are the only label, so say what a row without one means: under "
                '[register.outcomes], set unreviewed = "negative" or "unknown"'
            )
        return self
