"""Builds a feature family's month. A row never sees later ones, so days before the first change are kept."""

from datetime import datetime

from aml_pipeline.features.families import FAMILIES
from aml_pipeline.months import Span
from aml_pipeline.planning.task import Result, Task
from aml_pipeline.store.engine import bind
from aml_pipeline.store.sql import render


def feature_family(task: Task) -> Result:
    family = next(family for family in FAMILIES if family.name == task.step.name)
    tables = [source.table for source in task.step.reads]
    task.bind(*tables)
    by_day = render("register/input_digests_by_day", span=task.span, reads_labels="labels" in tables)
    days = dict(task.connection.execute(by_day).fetchall())
    earlier_months = task.step.fingerprint(
        task.inventory,
        task.month,
        lambda table, month: "" if month == task.month else task.inventory.content(table, month),
    )
    span = Span(_first_change(task, earlier_months, days), task.span.end)
    if span != task.span:
        bind(task.connection, "earlier", [task.inventory.path(family.name, task.month)])
    task.kept.update(family.prepare(task.connection, task.register, span, task.home.settings.compute.seed))
    task.name("computed", family.query(task.register, span))
    query = render("register/feature_table", kept_before=span.start if span != task.span else None)
    return Result(query, remarks={"input_digests": {"earlier": earlier_months, "days": days}})


def _first_change(task: Task, earlier_months: str, days: dict[str, str]) -> datetime:
    stored = task.facts(task.step.name).get("input_digests")
    if stored is None or stored["earlier"] != earlier_months:
        return task.span.start
    changed = [day for day, _ in days.items() ^ stored["days"].items()]
    return datetime.fromisoformat(min(changed)) if changed else task.span.start
