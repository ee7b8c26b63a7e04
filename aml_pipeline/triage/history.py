"""The history families that are plain SQL. They read the views `alerts` and `alert_history`."""

from collections.abc import Callable
from typing import Any

from aml_pipeline.config.alerts import AlertSettings, HistoryColumns
from aml_pipeline.errors import Refusal
from aml_pipeline.extracts.fields import FileRefusal, quoted
from aml_pipeline.planning.task import Task
from aml_pipeline.store.engine import Connection
from aml_pipeline.store.sql import render
from aml_pipeline.triage.layout import MOST_TYPES, Layout
from aml_pipeline.triage.recipe import HISTORY_FAMILIES

PERIODS = (1, 7, 30, 90, 180)
"""The ends of the windows, in days before the alert."""
COUNTS = ("transactions", "late_transactions", "without_history")

Keep = Callable[[str, str], None]
"""Makes a table of a query."""


def survey(connection: Connection, keep: Keep, settings: AlertSettings) -> tuple[Layout, dict[str, int]]:
    """Checks the history against the alerts, and finds its layout."""
    columns = settings.history_columns
    assert columns is not None
    ((only_dates,),) = connection.execute(render("alerts/history/whole_days")).fetchall()
    whole_days = settings.midnight == "whole_day" if settings.midnight else only_dates
    keep("survey", render("alerts/history/survey", burst_size=settings.burst_size, whole_days=whole_days))
    (found,) = connection.sql(render("alerts/history/findings")).to_arrow_table().to_pylist()
    _require_usable(found, bool(columns.direction))
    _require_known_directions(found, columns)
    types = (found["types"] or [])[:MOST_TYPES]
    layout = Layout(
        types=types,
        cash_kinds=[kind for kind, name in enumerate(types) if name in map(str.lower, columns.cash)],
        has_directions=bool(columns.direction),
        is_index=columns.amount_scale == "index" if columns.amount_scale else found["looks_like_index"],
        whole_days=whole_days,
    )
    return layout, {name: int(found[name]) for name in COUNTS}


def placed_query(layout: Layout, settings: AlertSettings) -> str:
    """Reads the table `survey`."""
    return render(
        "alerts/history/placed",
        layout=layout,
        burst_minutes=settings.burst_minutes,
        burst_size=settings.burst_size,
    )


def summarise(task: Task, layout: Layout, settings: AlertSettings) -> dict[str, list[str]]:
    """Names a query for each family, by `alert`, and returns each family's features."""
    task.keep("placed", placed_query(layout, settings))
    task.keep("totals", render("alerts/history/totals", periods=PERIODS))
    for table in ("cell_totals", "sorted_amounts"):
        task.keep(table, render(f"alerts/history/{table}", layout=layout))
    # As parts of one statement, the families run side by side.
    for table in (*HISTORY_FAMILIES, "digests"):
        task.name(table, render(f"alerts/history/{table}", layout=layout))
    return {
        family: [name for name in task.connection.table(family).columns if name != "alert"]
        for family in HISTORY_FAMILIES
    }


def _require_usable(found: dict[str, Any], has_directions: bool) -> None:
    if found["unknown_alerts"]:
        raise FileRefusal(
            f"it has transactions of unknown alerts ({found['unknown_alerts']:,} in all)",
            f"{quoted(found['first_unknown'])} is not in the table of alerts. Add those alerts, or take "
            "their transactions out.",
            "The history",
        )
    if not found["labelled_transactions"]:
        raise Refusal(
            "No labelled alert has a transaction on or before its date. Check date in [alerts.columns] and "
            "occurred_at in [alerts.history_columns], or take history out of [alerts]."
        )
    if has_directions and not found["incoming"]:
        raise Refusal(
            "No transaction of a labelled alert is incoming. In [alerts.history_columns], list the "
            "directions that mean so under incoming, or take direction out."
        )


def _require_known_directions(found: dict[str, Any], columns: HistoryColumns) -> None:
    known = {*found["labelled_directions"], *map(str.lower, (*columns.incoming, *columns.outgoing))}
    if unknown := sorted(set(found["directions"] or ()) - known):
        raise FileRefusal(
            f"it has directions that no labelled alert has ({len(unknown):,} in all)",
            f"List each under incoming or outgoing in [alerts.history_columns]: "
            f"{', '.join(map(quoted, unknown[:5]))}.",
            "The history",
        )
