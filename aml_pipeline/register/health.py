"""What needs a person's attention in a home."""

from collections.abc import Iterator
from datetime import timedelta

from aml_pipeline.extracts.ledger import pending_files
from aml_pipeline.months import month_of
from aml_pipeline.pipelines import all_steps
from aml_pipeline.planning.attempts import failures
from aml_pipeline.planning.inventory import Inventory
from aml_pipeline.planning.planner import Planner
from aml_pipeline.register.calendar import newest_report, not_scored, not_trained
from aml_pipeline.register.routine import daily_planner, fitting_deadline, months_without_model
from aml_pipeline.register.steps import register_steps

_LONGEST_WAIT_SECONDS = 3600


def problems(inventory: Inventory) -> Iterator[str]:
    """What `aml status --check` fails on, besides failed runs."""
    yield from (entry.message for entry in inventory.ledger.files if entry.status == "refused")
    yield from _overdue_files(inventory)
    yield from _missing_queues(inventory)
    for month in months_without_model(inventory)[-1:]:
        if inventory.home.now() > fitting_deadline(inventory.home, month) + timedelta(days=1):
            yield f"The model of {month} is overdue. `aml run` fits it."


def warnings(inventory: Inventory) -> Iterator[str]:
    yield from (entry.message for entry in inventory.ledger.files if entry.status == "unread")
    for step in register_steps(inventory.home):
        for month in inventory.horizon[-2:] if step.monthly else [None]:
            checks = inventory.facts(step.name, month).get("checks", {})
            for check in step.checks:
                if not check.blocking and check.name in checks and not checks[check.name]["passed"]:
                    where = f" for {month}" if month else ""
                    yield f"The check {check.name} failed{where}. {checks[check.name]['message']}"


def rows_outside_calendar(inventory: Inventory) -> Iterator[str]:
    outside = {
        month: found.rows
        for month, found in inventory.ledger.months.items()
        if month not in inventory.calendar
    }
    if outside:
        yield (
            f"{sum(outside.values()):,} rows, dated {min(outside)} to {max(outside)}, are kept but "
            "not scored: they lie before first_month, after last_month or in a month to come."
        )


def _overdue_files(inventory: Inventory) -> Iterator[str]:
    home = inventory.home
    register, now = home.register, home.now()
    for path in pending_files(home, _LONGEST_WAIT_SECONDS):
        yield f"{path.name} has lain in its inbox for over an hour. Is `aml ui` running?"
    newest = newest_report(inventory)
    is_live = register.last_month is None or register.last_month >= month_of(now)
    if not inventory.horizon:
        yield "No rows have been taken in yet."
    elif is_live and now - newest > timedelta(days=register.automation.overdue_days):
        yield f"A file is overdue: the newest row was reported on {newest:%Y-%m-%d}."


def failed_runs(inventory: Inventory) -> Iterator[str]:
    """Of either job, unless the step has since become fresh."""
    planner = Planner(inventory, all_steps(inventory.home))
    for step, month, cause in failures(inventory.home):
        if step in planner.steps and planner.is_stale(step, month):
            yield f"A run failed in {step}{f' for {month}' if month else ''}: {cause}"
    for month in inventory.horizon:
        audit = inventory.facts("training_set", month).get("checks", {}).get("leak_audit")
        if audit and not audit["passed"] and not planner.is_stale("training_set", month):
            yield f"{month}: {audit['message']}"


def _missing_queues(inventory: Inventory) -> Iterator[str]:
    planner = daily_planner(inventory)
    with_rows = [month for month in inventory.horizon if month in inventory.ledger.months]
    for month in with_rows:
        if not_trained(inventory, month) or (not_scored(inventory, month) or "").startswith("warm-up"):
            continue
        # Months that passed before a first model was approved never get a queue.
        is_owed = month == with_rows[-1] or inventory.facts("model_in_force", month).get("version", True)
        is_issued = inventory.facts("worklists", month).get("batches")
        if is_owed and (not is_issued or planner.is_stale("worklists", month)):
            yield f"The queue of {month} is missing or lacks the newest rows."
