"""Any family's features: fitted on training alerts, then applied to others one alert at a time."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from aml_pipeline.triage.alerts import Alerts
from aml_pipeline.triage.families import amounts, imputation, outcomes, profile, variables
from aml_pipeline.triage.families.base import FittedFamily, State
from aml_pipeline.triage.folds import dealt
from aml_pipeline.triage.naming import feature

INNER_FOLDS = 3
FITTED: dict[str, FittedFamily] = {
    "normalised": amounts.NORMALISED,
    "components": amounts.COMPONENTS,
    "thresholds": amounts.THRESHOLD_SHARES,
    "histograms": amounts.HISTOGRAMS,
    "ranks": amounts.RANKS,
    "neighbours": outcomes.NEAREST,
    "density": outcomes.DENSITY,
    "nested": outcomes.NESTED,
    "categories": profile.CATEGORIES,
    "notes": profile.NOTES,
    "imputed": imputation.IMPUTED,
    "variables": variables.VARIABLES,
}


def fit_family(name: str, train: Alerts) -> tuple[State, pd.DataFrame]:
    """What the family learnt, and the training alerts' own features."""
    if name not in FITTED:
        return {}, apply_family(name, {}, train)
    family = FITTED[name]
    state = family.fit(train)
    if not family.reads_labels:
        return state, apply_family(name, state, train)
    parts = [
        apply_family(name, family.fit(train.take(inner.train)), train.take(inner.test)).set_axis(inner.test)
        for inner in dealt(train.table, True, INNER_FOLDS, np.random.default_rng(0))
        if len(inner.train) and len(inner.test)
    ]
    columns = apply_family(name, state, train.take(np.arange(1))).columns
    crossed = pd.concat(parts) if parts else pd.DataFrame()
    return state, crossed.reindex(index=range(len(train)), columns=columns).astype(np.float32)


def apply_family(name: str, state: State, alerts: Alerts) -> pd.DataFrame:
    if name not in FITTED:
        return alerts.table[alerts.columns(name)].astype(np.float32)
    columns = {feature(name, label): values for label, values in FITTED[name].apply(state, alerts).items()}
    return pd.DataFrame(columns, index=range(len(alerts)), dtype=np.float32)


def side_by_side(frames: Iterable[pd.DataFrame]) -> pd.DataFrame:
    return pd.concat(list(frames), axis=1)
