"""Why an alert scored as it did, in plain words."""

import numpy as np
import pandas as pd

from aml_pipeline.evaluation.attribution import score_drops
from aml_pipeline.triage.model import TriageModel
from aml_pipeline.triage.naming import family_of, label_of
from aml_pipeline.triage.recipe import FAMILIES, PROFILE_FAMILIES

MOST_REASONS = 3
MOST_TOPICS = 16
"""Each topic costs one more scoring of every alert, so only the most important are tried."""
SMALLEST_DROP = 0.01
NO_REASON = "nothing about this alert stands out"


def topic_of(name: str) -> str:
    """A profile column, a cell of the history, or else the family."""
    family, label = family_of(name), label_of(name)
    if family == "notes":
        return label.rpartition(" (")[0]
    if family in PROFILE_FAMILIES:
        return label
    cell = label.partition(" (")[2].removesuffix(")")
    return f"Transactions: {cell}" if cell else FAMILIES[family]


def reasons_for(model: TriageModel, features: pd.DataFrame, table: pd.DataFrame) -> list[str]:
    """For each alert, the topics whose features, set to typical values, lower its score most."""
    summary = model.summary
    by_topic = summary.groupby(topic_of)
    topics = by_topic["importance"].sum().nlargest(MOST_TOPICS).index
    groups = {topic: list(by_topic.groups[topic]) for topic in topics}
    drops = score_drops(model.probability, features, groups, summary["typical"].to_dict()).to_numpy()
    # A topic is told by its feature that is both unusual and important. A gap is as unusual as one deviation.
    distance = ((features - summary["typical"]).abs() / summary["spread"]).clip(upper=3)
    gaps = features.isna() != summary["typical"].isna()
    weight = distance.fillna(gaps.astype(float)) * summary["importance"]
    telling = [weight[columns].idxmax(axis=1).tolist() for columns in groups.values()]
    reasons = []
    for row, drop in enumerate(drops):
        strongest = [
            at for at in np.argsort(-drop, kind="stable")[:MOST_REASONS] if drop[at] >= SMALLEST_DROP
        ]
        names = [telling[at][row] for at in strongest]
        phrases = [_phrase(name, row, features, table, summary.at[name, "typical"]) for name in names]
        reasons.append("; ".join(phrases) or NO_REASON)
    return reasons


def _phrase(name: str, row: int, features: pd.DataFrame, table: pd.DataFrame, typical: float) -> str:
    label, value = label_of(name), features.at[row, name]
    match family_of(name):
        case "notes":
            return f"the wording of {topic_of(name)}"
        case "categories":
            category = table.at[row, name]
            return f"{label} is {'empty' if pd.isna(category) else category}"
        case "flags" if not np.isnan(value):
            return f"{label} is {'yes' if value else 'no'}"
        case "imputed":
            value = table.at[row, f"numbers: {label}"]
    return f"{label} is {_number(value)} (usually {_number(typical)})"


def _number(value: float) -> str:
    if np.isnan(value):
        return "missing"
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
