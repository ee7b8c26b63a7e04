"""Reads the table of alerts and their history into the store."""

from pathlib import Path

from aml_pipeline.config.alerts import AlertColumns, AlertSettings
from aml_pipeline.errors import Refusal
from aml_pipeline.extracts.contract import name_key
from aml_pipeline.extracts.conventions import EMPTY_WORDS
from aml_pipeline.extracts.fields import Kind, quoted
from aml_pipeline.extracts.reader import Field, FileRefusal, header, read_table
from aml_pipeline.planning.step import verdict
from aml_pipeline.planning.task import Result, Task
from aml_pipeline.reports.spreadsheet import write_csv
from aml_pipeline.store.engine import define
from aml_pipeline.store.sql import render
from aml_pipeline.triage.naming import feature
from aml_pipeline.triage.places import alert_settings, outputs

ALERT_SECTION = "[alerts.columns]"
HISTORY_SECTION = "[alerts.history_columns]"


def alerts(task: Task) -> Result:
    """Reads the table twice: as text, for the labelled alerts to tell each column's kind, then typed."""
    settings = alert_settings(task.home)
    columns = settings.columns
    roles = _role_fields(columns)
    profile = _profile_columns(task, settings, roles)
    _read_alerts(task, settings, [*roles, *(Field(key, column) for key, column in profile.items())])
    _require_labels(task, settings)
    kinds = _kinds(task, columns, profile)
    remedy = f"If it holds codes, list it under categorical in {ALERT_SECTION}."
    typed = [
        Field(key, column, "number" if kinds[key] == "numbers" else "text", section=ALERT_SECTION)
        for key, column in profile.items()
    ]
    _read_alerts(task, settings, [*roles, *typed], remedy)
    _require_unique_ids(task)
    names = {key: feature(kinds[key], column) for key, column in profile.items()}
    task.keep("typed_alerts", render("alerts/alerts", names=names, kinds=kinds, columns=columns))
    counts = task.frame(render("alerts/label_counts", table="typed_alerts")).iloc[0]
    return Result("select * from typed_alerts order by number", {k: int(n) for k, n in counts.items()})


def alert_history(task: Task) -> Result:
    settings = alert_settings(task.home)
    columns = settings.history_columns
    assert columns is not None
    roles: dict[str, Kind] = {
        "alert_id": "identifier",
        "occurred_at": "time",
        "amount": "amount",
        "direction": "text",
        "type": "text",
    }
    fields = [
        Field(role, column, kind, empty="null" if role == "type" else "reject", section=HISTORY_SECTION)
        for role, kind in roles.items()
        if (column := getattr(columns, role))
    ]
    files = _files(task, settings.history, "history")
    views = {f"history_file_{number}": path.name for number, path in enumerate(files)}
    readings = [
        read_table(task.connection, task.home, path, fields, view)
        for view, path in zip(views, files, strict=True)
    ]
    rejected = sum(reading.rejected for reading in readings)
    listing = outputs(task.home) / "rejected_transactions.csv"
    listing.unlink(missing_ok=True)
    if rejected:
        write_csv(listing, task.frame(render("alerts/rejected_transactions", views=views)))
    note = f"{rejected:,} transactions cannot be read" + (f"; see {listing.name}." if rejected else ".")
    facts = {"rejected": rejected, "checks": {"every_row_read": verdict(not rejected, note)}}
    return Result(render("alerts/alert_history", views=views, columns=columns), facts)


def _files(task: Task, names: tuple[str, ...], key: str) -> list[Path]:
    paths = [task.home.root / name for name in names]
    if missing := [path for path in paths if not path.is_file()]:
        raise Refusal(f"There is no file {missing[0]}. Put it there, or correct {key} in [alerts].")
    if len({path.resolve() for path in paths}) < len(paths):
        raise Refusal(f"{key} in [alerts] lists a file twice. Name each once.")
    return paths


def _role_fields(columns: AlertColumns) -> list[Field]:
    roles: dict[str, Kind] = {"id": "identifier", "date": "time", "customer": "party"}
    fields = [
        Field(role, column, kind, empty="null" if role == "customer" else "reject", section=ALERT_SECTION)
        for role, kind in roles.items()
        if (column := getattr(columns, role))
    ]
    label = Field(
        "label",
        columns.label,
        "label",
        required=False,
        positive=columns.positive,
        negative=columns.negative,
        section=ALERT_SECTION,
    )
    return [*fields, label]


def _profile_columns(task: Task, settings: AlertSettings, roles: list[Field]) -> dict[str, str]:
    """The user's profile columns, under names that are safe in a query. Labelled files decide them."""
    columns = settings.columns
    headers = [header(task.home, path, roles) for path in _files(task, settings.table, "table")]
    labelled = [names for names in headers if name_key(columns.label) in map(name_key, names)]
    if not labelled:
        raise Refusal(
            f"No file of alerts has a column {columns.label!r}. Correct label in {ALERT_SECTION}, "
            "or add a file of decided alerts to table in [alerts]."
        )
    found = {name_key(name): name for names in reversed(labelled) for name in names}
    # A misspelt entry of `ignore` would quietly let a leaking column in.
    known = {name_key(name) for names in headers for name in names}
    for column in (*columns.text, *columns.categorical, *columns.ignore):
        if name_key(column) not in known:
            raise Refusal(f"The alerts have no column {column!r}. Correct the name in {ALERT_SECTION}.")
    taken = set(map(name_key, (*columns.roles, *columns.ignore)))
    profile = [name for key, name in sorted(found.items()) if key not in taken]
    if not profile and not settings.history:
        raise Refusal("The alerts have no profile columns to learn from. Add some, or a history in [alerts].")
    return {f"profile_{number}": name for number, name in enumerate(profile)}


def _read_alerts(task: Task, settings: AlertSettings, fields: list[Field], remedy: str = "") -> None:
    """Defines `read_alerts`. One unreadable row refuses its file, since that alert would go unranked."""
    views = {}
    for number, path in enumerate(_files(task, settings.table, "table")):
        views[view := f"alert_file_{number}"] = path.name
        reading = read_table(task.connection, task.home, path, fields, view)
        if reading.rejected:
            first = task.frame(render("alerts/first_rejected", view=reading.rejected_table)).iloc[0]
            detail = f"Correct the file: no alert may be left out. {remedy}".strip()
            raise FileRefusal(f"on line {first['line']:,}, {first['reason']}", detail, path.name)
    define(
        task.connection, "read_alerts", render("alerts/read_alerts", views=views, columns=settings.columns)
    )


def _require_labels(task: Task, settings: AlertSettings) -> None:
    counts = task.frame(render("alerts/label_counts", table="read_alerts")).iloc[0]
    if not 0 < counts["positives"] < counts["labelled"]:
        raise Refusal(
            f"Of {counts['labelled']:,} labelled alerts {counts['positives']:,} are positive, and a model "
            f"needs both classes. Check {settings.columns.label!r}, and positive in {ALERT_SECTION}."
        )


def _require_unique_ids(task: Task) -> None:
    if found := task.connection.execute(render("alerts/repeated_ids")).fetchone():
        alert, places, repeated = found
        raise FileRefusal(
            f"it has repeated alert ids ({repeated:,} in all)",
            f"{quoted(alert)} is on {' and '.join(places[:2])}. Keep one row for each alert.",
            "The table of alerts",
        )


def _kinds(task: Task, columns: AlertColumns, profile: dict[str, str]) -> dict[str, str]:
    """Whether each profile column holds `numbers`, `flags`, `categories` or `notes`."""
    if not profile:
        return {}
    query = render("alerts/column_kinds", keys=list(profile), empty_words=EMPTY_WORDS)
    seen = dict(task.connection.execute(query).fetchall())
    stated = dict.fromkeys(map(name_key, columns.text), "notes")
    stated |= dict.fromkeys(map(name_key, columns.categorical), "categories")
    return {key: stated.get(name_key(name)) or seen.get(key, "categories") for key, name in profile.items()}
