"""Builds the month's transactions and label events."""

from aml_pipeline.config.register import RegisterSettings
from aml_pipeline.extracts.contract import transaction_columns
from aml_pipeline.features.families import active_families
from aml_pipeline.months import Span
from aml_pipeline.planning.inventory import OUTCOME_EXTRACTS, REGISTER_EXTRACTS, Inventory
from aml_pipeline.planning.task import Result, Task
from aml_pipeline.store.engine import Connection, bind, define, scan
from aml_pipeline.store.sql import render


def transactions(task: Task) -> Result:
    if paths := task.paths(REGISTER_EXTRACTS):
        bind(task.connection, REGISTER_EXTRACTS, paths)
    else:
        # A month without rows still has the columns, so that later months can read it.
        any_slice = next(iter(task.inventory.ledger.months.values()))
        define(task.connection, REGISTER_EXTRACTS, f"from {scan([any_slice.path])} limit 0")
    positives = task.connection.execute("select count(*) from register_extracts where label").fetchall()[0][0]
    return Result(
        render("register/transactions", columns=transaction_columns(task.register.columns)),
        remarks={"labelled_positive": positives} if task.register.columns.maps("label") else {},
    )


def labels(task: Task) -> Result:
    task.bind("transactions")
    bind_outcomes(task.connection, task.inventory)
    return Result(label_events(task.register, task.span))


def bind_outcomes(connection: Connection, inventory: Inventory) -> None:
    if outcomes := inventory.ledger.outcome_months:
        bind(connection, OUTCOME_EXTRACTS, [found.path for found in outcomes.values()])
    else:
        define(connection, OUTCOME_EXTRACTS, render("register/no_outcomes"))


def label_events(register: RegisterSettings, span: Span) -> str:
    """SQL for the events that became known in the span, over `transactions` and `outcome_extracts`."""
    negative = register.outcomes is not None and register.outcomes.unreviewed == "negative"
    return render(
        "register/labels",
        span=span,
        delay_days=register.label_delay_days,
        unreviewed=False if negative else None,
    )


def feature_names(register: RegisterSettings) -> dict[str, list[str]]:
    """The feature columns of each family's table."""
    return {
        family.name: [feature.name for feature in family.features(register)]
        for family in active_families(register)
    }
