"""The steps that judge and describe the register job's results."""

from aml_pipeline.config.register import RegisterSettings
from aml_pipeline.home import Home
from aml_pipeline.planning.inventory import OUTCOME_EXTRACTS, REGISTER_EXTRACTS, Inventory
from aml_pipeline.planning.step import Input, Step
from aml_pipeline.register import calendar, columns


def outcome_inputs(register: RegisterSettings) -> tuple[Input, ...]:
    return (Input(OUTCOME_EXTRACTS, first=None),) if register.outcomes else ()


def reporting_steps(home: Home) -> list[Step]:
    register = home.register
    return [
        Step(
            "monthly_metrics",
            "How well each month was ranked, by every label at hand: restated, and as issued.",
            "reporting",
            "aml_pipeline.register.metrics:monthly_metrics",
            sources=("register/metrics.py", "evaluation/metrics.py", "sql/register/labelled_scores.sql"),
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
        ),
    ]


def _nothing_scored(inventory: Inventory, month: str) -> str | None:
    scored = any(not calendar.not_scored(inventory, month) for month in inventory.horizon)
    return None if scored else "no month is scored yet"
