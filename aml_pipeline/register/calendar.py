"""Which months have work for which steps, and when labels fall due."""

from datetime import datetime, time, timedelta

from aml_pipeline.home import Home
from aml_pipeline.months import span_of
from aml_pipeline.planning.inventory import Inventory

NO_LABELS = "training needs labels: map `label` under [register.columns], or add [register.outcomes]"


def without_rows(inventory: Inventory, month: str) -> str | None:
    return None if month in inventory.horizon else "after the last month with rows"


def not_trained(inventory: Inventory, month: str) -> str | None:
    register = inventory.home.register
    if not register.has_labels:
        return NO_LABELS
    if month < (register.first_scored_month or ""):
        return "warm-up: before first_scored_month"
    return without_rows(inventory, month)


def without_model(inventory: Inventory, month: str) -> str | None:
    if reason := not_trained(inventory, month):
        return reason
    training_set = inventory.record("training_set", month)
    if training_set is None or not training_set.content:
        return "the training set has not been made"
    return None if training_set.rows else f"warm-up: {training_set.facts['warm_up']}"


def without_graph(inventory: Inventory, month: str) -> str | None:
    if inventory.home.register.has_labels:
        return without_model(inventory, month)
    return None if [month] == inventory.horizon[-1:] else "without labels, only the last month has a graph"


def not_scored(inventory: Inventory, month: str) -> str | None:
    """A month can be scored once it, or an earlier one, has a model."""
    if any(not without_model(inventory, earlier) for earlier in inventory.horizon if earlier < month):
        return without_rows(inventory, month)
    return without_model(inventory, month)


def newest_report(inventory: Inventory) -> datetime:
    """How far the register reaches. No file reaches beyond its arrival, whatever dates it holds."""
    reach = [
        min(entry.newest, entry.arrived) for entry in inventory.ledger.deliveries("register") if entry.newest
    ]
    return max(map(datetime.fromisoformat, reach), default=datetime.min)


def labels_due_on(home: Home, month: str) -> datetime:
    return span_of(month).end + timedelta(days=home.register.label_delay_days)


def labels_judged_on(home: Home, month: str) -> datetime:
    """Today, until the month's labels are all due: after that, waiting changes nothing."""
    return min(datetime.combine(home.now(), time()), labels_due_on(home, month))
