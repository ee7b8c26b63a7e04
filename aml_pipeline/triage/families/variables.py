"""Analytic-SQL variables: where an alert stands among the training alerts, which are frozen at the fit."""

import duckdb
import numpy as np
import pandas as pd

from aml_pipeline.config.alerts import Variable
from aml_pipeline.errors import Refusal
from aml_pipeline.extracts.contract import name_key
from aml_pipeline.store.sql import render
from aml_pipeline.triage.alerts import Alerts
from aml_pipeline.triage.families.base import Columns, FittedFamily, State
from aml_pipeline.triage.families.profile import category_digests
from aml_pipeline.triage.naming import label_of

_FIELDS = ("part", "place", "value")
# One thread adds in one order. The tables are small, so nothing needs to spill.
_ENGINE: dict[str, str | bool | int | float | list[str]] = {
    "autoinstall_known_extensions": False,
    "threads": 1,
    "temp_directory": "",
}


def check_variables(alerts: Alerts) -> None:
    for name, variable in alerts.variables.items():
        _subjects(alerts, name, variable)


def _subjects(alerts: Alerts, name: str, variable: Variable) -> pd.DataFrame:
    """The alerts that have the variable's values."""

    def column(wanted: str, *families: str) -> pd.Series:
        for candidate in alerts.columns("numbers", "flags", *families):
            if name_key(label_of(candidate)) == name_key(wanted):
                return alerts.table[candidate]
        raise Refusal(
            f"The variable {name!r} needs {wanted!r}, which is not a {'' if families else 'numeric '}profile "
            "column of the alerts. Correct it in [alerts.variables]."
        )

    subjects = {
        "position": np.arange(len(alerts)),
        "part": category_digests(column(variable.within, "categories")) if variable.within else "",
        "place": column(variable.order_by or variable.column) * (-1 if variable.descending else 1),
        "value": column(variable.column),
    }
    return pd.DataFrame(subjects).dropna()


def _freeze(alerts: Alerts) -> State:
    state = {}
    for name, variable in alerts.variables.items():
        # Sorted, so that the rows of two variables cannot be matched up into one customer's profile.
        reference = _subjects(alerts, name, variable).sort_values(list(_FIELDS))
        for field in _FIELDS:
            state[f"{field} {name}"] = np.array(reference[field].tolist(), str if field == "part" else float)
    return state


def _place(state: State, alerts: Alerts) -> Columns:
    columns = {}
    with duckdb.connect(config=_ENGINE) as connection:
        for name, variable in alerts.variables.items():
            columns[name] = np.full(len(alerts), np.nan)
            reference = pd.DataFrame({field: state[f"{field} {name}"] for field in _FIELDS})
            subjects = _subjects(alerts, name, variable)
            if len(reference) and len(subjects):
                connection.register("reference", reference)
                connection.register("subjects", subjects)
                placed = connection.execute(render("alerts/variable", variable=variable)).df()
                columns[name][placed["position"]] = placed["result"]
    return columns


VARIABLES = FittedFamily(_freeze, _place)
