"""What the sensor and the schedule do. Neither refits a model that exists."""

from datetime import timedelta

from aml_pipeline.months import start_of
from aml_pipeline.planning.inventory import Inventory
from aml_pipeline.planning.planner import Planner
from aml_pipeline.register.calendar import not_trained, without_model
from aml_pipeline.register.steps import register_steps


def daily_planner(inventory: Inventory) -> Planner:
    """Takes every model, and every lack of one, as it is."""
    return Planner(inventory, register_steps(inventory.home), kept=lambda step, month: step.fitted)


def months_without_model(inventory: Inventory) -> list[str]:
    """Those that should have one, or that may by now have the labels for one."""
    planner = Planner(inventory, register_steps(inventory.home))
    return [
        month
        for month in inventory.horizon
        if not not_trained(inventory, month)
        and not inventory.content("ensemble", month)
        and (planner.is_stale("training_set", month) or not without_model(inventory, month))
    ]


def is_ready_to_fit(inventory: Inventory, month: str) -> bool:
    """Whether the old month's last day has arrived, or the wait for it is over."""
    home, start = inventory.home, start_of(month)
    newest = max(found.newest for found in inventory.ledger.months.values() if found.newest <= home.now())
    deadline = start + timedelta(days=home.register.automation.wait_days)
    return newest >= start - timedelta(days=1) or home.now() >= deadline
