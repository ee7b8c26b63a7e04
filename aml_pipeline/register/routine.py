"""What the sensor and the schedule do. Neither refits a model that exists."""

from datetime import datetime, timedelta

from aml_pipeline.home import Home
from aml_pipeline.months import start_of
from aml_pipeline.planning.inventory import Inventory
from aml_pipeline.planning.planner import Planner
from aml_pipeline.register.calendar import newest_report, not_trained, without_model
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
    home = inventory.home
    has_arrived = newest_report(inventory) >= start_of(month) - timedelta(days=1)
    return has_arrived or home.now() >= fitting_deadline(home, month)


def fitting_deadline(home: Home, month: str) -> datetime:
    return start_of(month) + timedelta(days=home.register.automation.wait_days)
