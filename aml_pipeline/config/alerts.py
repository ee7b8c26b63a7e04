"""Settings for alert triage."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from aml_pipeline.config.extracts import Column, LabelValue, OptionalColumn
from aml_pipeline.config.section import Section
from aml_pipeline.extracts.contract import name_key

Files = Annotated[
    tuple[Column, ...], BeforeValidator(lambda files: [files] if isinstance(files, str) else files)
]
FoldKind = Literal["stratified", "grouped", "time"]
Challenger = Literal["xgboost", "catboost", "spline_logistic", "random_forest"]


class AlertColumns(Section):
    """Role = the column of your table. Every other column is a profile feature unless under `ignore`."""

    id: OptionalColumn = None
    """The alert's identifier. Without it, alerts are numbered from 1. A history needs it."""
    date: OptionalColumn = None
    """When the alert was raised. A history needs it."""
    label: Column
    """Whether the alert proved true. Alerts with an empty cell, or in a file without it, are ranked."""
    positive: tuple[LabelValue, ...] = Field(("1",), min_length=1)
    """The label's positive values. `1` also stands for Y, yes and true."""
    negative: tuple[LabelValue, ...] | None = None
    """The label's negative values. Default: `0` beside `1`, else every other value."""
    customer: OptionalColumn = None
    """The customer's key. It keeps a customer's alerts in one fold, and is never a feature."""
    text: tuple[Column, ...] = ()
    """Columns of free text, in any script."""
    categorical: tuple[Column, ...] = ()
    """Columns that are codes although they look like numbers."""
    ignore: tuple[Column, ...] = ()
    """Columns that are no features. List here whatever is written after an alert is decided."""

    @property
    def roles(self) -> list[str]:
        """The columns that have a role of their own."""
        return [column for column in (self.id, self.date, self.label, self.customer) if column]

    @model_validator(mode="after")
    def _has_one_use_each(self) -> Self:
        named = [*self.roles, *self.text, *self.categorical, *self.ignore]
        keys = list(map(name_key, named))
        if twice := [column for column in named if keys.count(name_key(column)) > 1]:
            raise ValueError(f"{twice[0]!r} is named twice; give each column one use")
        if both := set(self.positive) & set(self.negative or ()):
            raise ValueError(f"{min(both)!r} is under both positive and negative; keep one")
        return self


class HistoryColumns(Section):
    """Role = the column of your history, which has a row for each transaction behind each alert."""

    alert_id: Column
    """The alert that the transaction belongs to."""
    occurred_at: Column
    """When the transaction took place."""
    amount: Column
    """The amount: money, or a standardised index."""
    amount_scale: Literal["money", "index"] | None = None
    """Default: an index if some amounts of labelled alerts are negative and none is beyond 20 in size."""
    direction: OptionalColumn = None
    """Whether the money came in or went out."""
    incoming: tuple[LabelValue, ...] = Field(("in",), min_length=1)
    """The directions that mean incoming, in any case. The labelled alerts' others are outgoing."""
    outgoing: tuple[LabelValue, ...] = ()
    """Directions that mean outgoing although no labelled alert has them. Unknown ones are refused."""
    type: OptionalColumn = None
    """The kind of transaction, such as card or cash."""
    cash: tuple[LabelValue, ...] = ("cash",)
    """The types that mean cash, in any case."""


class Variable(Section):
    """An analytic-SQL variable: where an alert stands among the training alerts."""

    function: Literal["cumulative_sum", "cumulative_mean", "rolling_mean", "difference", "rank"]
    """What is worked out over the training alerts that come before this one."""
    column: Column
    """The numeric profile column that it is worked out from."""
    order_by: OptionalColumn = None
    """The numeric profile column that orders the alerts. Default: `column`."""
    descending: bool = False
    """Puts the largest first."""
    within: OptionalColumn = None
    """A profile column whose groups are taken separately."""
    window: int = Field(3, ge=2)
    """The alerts in a rolling mean, this one included."""


class AlertStudySettings(Section):
    """What `aml alerts study` tries."""

    held_out_share: float = Field(0.25, ge=0.1, le=0.5)
    """The labelled alerts that the search never sees. The reported figure is theirs."""
    min_gain: float = Field(0.001, gt=0)
    """How far a change must raise the mean ROC-AUC. It must also raise it in every repeat."""
    tuning_trials: int = Field(12, ge=0)
    """Optuna trials for LightGBM's settings."""
    challengers: tuple[Challenger, ...] = ("spline_logistic", "xgboost", "catboost", "random_forest")
    """The families that may join LightGBM in the rank average."""
    ctgan_epochs: int = Field(300, ge=0)
    """Epochs of CTGAN in the grid, where the `ctgan` extra is installed. 0 leaves those rows out."""


class AlertSettings(Section):
    """The alert triage job."""

    preset: str | None = None
    """Fills in the settings for a known layout: `uzbek` or `card-profiles`."""
    table: Files = Field(min_length=1)
    """The file, or files, with one row for each alert."""
    history: Files = ()
    """The file, or files, with the transactions behind the alerts."""
    folds: FoldKind | None = None
    """Default: `time` if all alerts to rank come later, else `grouped` by `customer`, else `stratified`."""
    midnight: Literal["whole_day", "instant"] | None = None
    """What an alert dated 00:00:00 stands for. Default: `whole_day` if no labelled alert has another time."""
    burst_minutes: int = Field(10, ge=1)
    """A final burst lies within this many minutes of the last transaction of a history."""
    burst_size: int = Field(5, ge=2, le=1000)
    """The fewest transactions that make a final burst."""
    columns: AlertColumns
    history_columns: HistoryColumns | None = None
    variables: dict[str, Variable] = Field(default_factory=dict)
    """Name = an analytic-SQL variable, with `function`, `column` and optionally `order_by` and `within`."""
    study: AlertStudySettings = AlertStudySettings()

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.history and not (self.columns.id and self.columns.date and self.history_columns):
            raise ValueError("a history needs id and date in [alerts.columns], and [alerts.history_columns]")
        if self.folds == "time" and not self.columns.date:
            raise ValueError('folds = "time" needs date in [alerts.columns]')
        if self.folds == "grouped" and not self.columns.customer:
            raise ValueError('folds = "grouped" needs customer in [alerts.columns]')
        return self
