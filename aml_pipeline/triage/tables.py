"""Builds the tables of features."""

from dataclasses import asdict
from typing import Any

from aml_pipeline.evaluation.leaks import find_leaks
from aml_pipeline.planning.step import verdict
from aml_pipeline.planning.task import Result, Task
from aml_pipeline.store.sql import render
from aml_pipeline.triage import history
from aml_pipeline.triage.alerts import Alerts
from aml_pipeline.triage.families.variables import check_variables
from aml_pipeline.triage.features import fit_family, side_by_side
from aml_pipeline.triage.folds import judging_folds
from aml_pipeline.triage.places import alert_settings
from aml_pipeline.triage.reasons import topic_of


def alert_features(task: Task) -> Result:
    settings = alert_settings(task.home)
    task.bind("alerts")
    facts: dict[str, Any] = {
        "folds": judging_folds(settings, task.frame(render("alerts/dates"))),
        "layout": None,
    }
    families = {}
    if settings.history:
        task.bind("alert_history")
        layout, counts = history.survey(task.connection, task.keep, settings)
        families = history.summarise(task, layout, settings)
        facts |= {"layout": asdict(layout), **counts}
    query = render("alerts/alert_features", has_date=bool(settings.columns.date), families=families)
    return Result(query, facts)


def labelled_alerts(task: Task) -> Result:
    settings = alert_settings(task.home)
    task.bind("alert_features")
    query = render("alerts/labelled_alerts", has_ids=bool(settings.columns.id))
    alerts = Alerts(task.frame(query), variables=settings.variables)
    check_variables(alerts)
    leaks = _leaking_columns(alerts)
    message = (
        f"{', '.join(map(repr, leaks))} all but gives the label. If that is written after "
        "an alert is decided, list it under ignore in [alerts.columns]."
        if leaks
        else "No profile column gives the label away."
    )
    checks = {"no_leaking_column": verdict(not leaks, message)}
    return Result(query, {"layout": task.inventory.facts("alert_features")["layout"], "checks": checks})


def _leaking_columns(alerts: Alerts) -> list[str]:
    """The user's names for them. A column of notes leaks if one of its words does."""
    _, words = fit_family("notes", alerts)
    # A word's weight varies with the rest of its note, and it is its presence that marks an alert.
    profile = side_by_side([alerts.table[alerts.columns("numbers", "flags", "categories")], words > 0])
    leaks = find_leaks(profile, alerts.label, [1.0] * len(alerts))
    return list(dict.fromkeys(topic_of(leak.column) for leak in leaks))
