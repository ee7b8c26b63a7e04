"""The steps that judge and describe the register job's results."""

from aml_pipeline.config.register import RegisterSettings
from aml_pipeline.features.families import active_families
from aml_pipeline.features.inputs import BANKS, lacking
from aml_pipeline.home import Home
from aml_pipeline.planning.inventory import OUTCOME_EXTRACTS, REGISTER_EXTRACTS, Inventory
from aml_pipeline.planning.step import Check, Input, Step
from aml_pipeline.register import calendar, columns
from aml_pipeline.register.pins import all_pins

MONITORING = {
    "month": "The month that was watched.",
    "check": "The asset check that the figure belongs to.",
    "subject": "What the figure is of, such as a feature family.",
    "value": "The figure; the larger, the further from the usual.",
    "limit": "The largest value that passes; null where there is too little to judge.",
    "passed": "False where the value is over its limit.",
    "message": "What the figure means.",
}
_CHECKS = (
    Check("volume", "The month has about as many rows as its weekdays usually bring."),
    Check("days_without_rows", "No day lacks rows where its weekday usually has them."),
    Check("missing_values", "No feature family is empty much more often than in training."),
    Check("feature_drift", "No feature family has moved far from the model's training rows."),
    Check("score_drift", "High scores are about as common as on the model's validation rows."),
    Check("unseen_banks", "Banks that the model does not know are about as rare as in validation."),
    Check("unseen_parties", "New parties are about as common as a month earlier."),
)


def outcome_inputs(register: RegisterSettings) -> tuple[Input, ...]:
    return (Input(OUTCOME_EXTRACTS, first=None),) if register.outcomes else ()


def reporting_steps(home: Home) -> list[Step]:
    register = home.register
    return [
        _monitoring(register),
        Step(
            "monthly_metrics",
            "How well each month was ranked, by every label at hand: restated, and as issued.",
            "reporting",
            "aml_pipeline.register.metrics:monthly_metrics",
            sources=(
                "register/metrics.py",
                "register/limits.py",
                "evaluation/metrics.py",
                "sql/register/labelled_scores.sql",
            ),
            reads=(
                *(Input(table, optional=True) for table in ("scores", "worklists", "ensemble")),
                Input("transactions"),
                Input(REGISTER_EXTRACTS),
                *outcome_inputs(register),
            ),
            columns={name: column.description for name, column in columns.METRICS.items()},
            kinds=("python", "mlflow"),
            settings=lambda inventory, month: (
                register.model_dump(include={"label_delay_days", "outcomes"}),
                calendar.labels_judged_on(home, inventory.horizon[-1]),
            ),
            idle=_nothing_scored,
            monthly=False,
            checks=(Check("calibration", "Once labels are due, the scores add up to about the positives."),),
        ),
        _report(register),
    ]


def learns_from_reviewed_rows(register: RegisterSettings) -> bool:
    return (
        register.outcomes_only and register.outcomes is not None and register.outcomes.unreviewed == "unknown"
    )


def has_later_rows(inventory: Inventory, month: str) -> bool:
    return any(later > month and later in inventory.calendar for later in inventory.ledger.months)


def _model_inputs(register: RegisterSettings) -> tuple[Input, ...]:
    """The model in force may be that of any earlier month."""
    tables = ("training_set", "ensemble", *([] if lacking(register, BANKS) else ["interbank_graph"]))
    return tuple(Input(table, first=None, optional=True) for table in tables)


def _monitoring(register: RegisterSettings) -> Step:
    return Step(
        "monitoring",
        "Whether the month's rows and scores look like the usual, and like what the model was trained on.",
        "reporting",
        "aml_pipeline.register.monitoring:monitoring",
        sources=(
            "register/monitoring.py",
            "register/limits.py",
            "evaluation/drift.py",
            "sql/register/monitoring_sample.sql",
            "sql/register/rows_by_day.sql",
            "sql/register/unseen_parties.sql",
        ),
        reads=(
            Input("transactions", first=None),
            *(Input(family.name, first=None) for family in active_families(register)),
            *_model_inputs(register),
            Input("model_in_force"),
            Input("scores"),
            # Only so that the analysts' list comes first.
            Input("worklists", optional=True),
        ),
        columns=MONITORING,
        kinds=("python", "parquet"),
        settings=lambda inventory, month: (
            inventory.home.settings.compute.seed,
            learns_from_reviewed_rows(register),
            has_later_rows(inventory, month),
        ),
        idle=calendar.not_scored,
        checks=_CHECKS,
    )


def _report(register: RegisterSettings) -> Step:
    return Step(
        "walk_forward_report",
        "The monthly report and model card: `outputs/report.html`, with a copy in the newest MLflow run.",
        "reporting",
        "aml_pipeline.reports.monthly.publishing:walk_forward_report",
        sources=("reports/monthly/*.py", "reports/page.py", "reports/charts.py", "reports/templates/*"),
        reads=(
            Input("monthly_metrics", monthly=False),
            *(Input(table, optional=True) for table in ("monitoring", "model_in_force", "scores")),
            *_model_inputs(register),
            Input("transactions"),
            Input(REGISTER_EXTRACTS),
            *outcome_inputs(register),
        ),
        columns={"month": "The newest month in the report.", "path": "Its file, relative to the home."},
        kinds=("python", "mlflow"),
        settings=lambda inventory, month: (
            inventory.home.settings.model_dump(
                include={
                    "register_": True,
                    "models": True,
                    "home": {"synthetic", "time_zone"},
                    "compute": {"seed"},
                }
            ),
            inventory.ledger.files,
            all_pins(inventory.home),
        ),
        idle=_nothing_scored,
        monthly=False,
    )


def _nothing_scored(inventory: Inventory, month: str) -> str | None:
    scored = any(not calendar.not_scored(inventory, month) for month in inventory.horizon)
    return None if scored else "no month is scored yet"
