"""Why the ensemble scored a row as it did, in plain words."""

from dataclasses import replace

import pandas as pd

from aml_pipeline.config.register import RegisterSettings
from aml_pipeline.evaluation.attribution import score_drops
from aml_pipeline.features.reasons import topics
from aml_pipeline.register.model import RegisterModel

MOST_REASONS = 3
SLIGHTEST_WEIGHT = 0.005
"""A member with less has no say in the reasons, and would take as long as any other."""
NO_REASON = "nothing about this row stands out"


def topic_drops(model: RegisterModel, register: RegisterSettings, rows: pd.DataFrame) -> pd.DataFrame:
    """How far each row's log-odds fall when a topic's features are set to typical values."""
    model = replace(model, ensemble=model.ensemble.weighing_at_least(SLIGHTEST_WEIGHT))
    groups = {topic.name: topic.columns for topic in topics(register)}
    return score_drops(
        lambda changed: model.score(changed)["score"].to_numpy(),
        rows[model.inputs],
        groups,
        model.ensemble.typical,
    )


def reasons_for(model: RegisterModel, register: RegisterSettings, rows: pd.DataFrame) -> list[str]:
    """For each row, the topics that raise its score most."""
    by_name = {topic.name: topic for topic in topics(register)}
    drops = topic_drops(model, register, rows)
    reasons = []
    for row, drop in zip(rows.to_dict("records"), drops.to_dict("records"), strict=True):
        strongest = sorted(drop, key=drop.__getitem__, reverse=True)[:MOST_REASONS]
        phrases = [by_name[name].phrase(row) for name in strongest if drop[name] > 0]
        reasons.append("; ".join(phrases) or NO_REASON)
    return reasons
