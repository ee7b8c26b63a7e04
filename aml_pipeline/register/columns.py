"""What the columns of the register job's tables mean."""

from typing import NamedTuple

from aml_pipeline.config.register import RegisterSettings
from aml_pipeline.extracts.contract import CONTRACT
from aml_pipeline.features.inputs import BANKS, COUNTRIES, PARTIES

_INPUT_DIGEST = "A hash of the row's features. While it stays the same, the row is not worked out again."


def key_facts(register: RegisterSettings) -> list[str]:
    """The columns of `transactions` that analysts see beside a score."""
    return [
        "occurred_at",
        "amount",
        *filter(register.columns.maps, (*PARTIES, *BANKS, *COUNTRIES, "reporter_type")),
    ]


LABELS = CONTRACT | {
    "label": "True for a positive; null where a label was withdrawn.",
    "known_at": "When the label became known. It feeds features from the next day on.",
    "source": "`register`, `outcome`, or `unreviewed` for a row that is negative by default.",
}
TRAINING_SET = CONTRACT | {
    "label": "The label as known at the cut-off.",
    "weight": "The rows that this one stands for: 1/p for a sampled negative.",
    "is_validation": "Whether the row is in the validation window.",
    "party": "The sender, else the recipient. Intervals resample these.",
}
INTERBANK_GRAPH = {
    "source": "The paying bank.",
    "target": "The paid bank.",
    "weight": "The number of transactions, which Node2Vec's walks follow.",
    "amount": "Their sum.",
}
BANK_EMBEDDINGS = {"name_hash": "A hash of the bank's name."} | {
    f"dimension_{index:02d}": "A coordinate of the bank's vector." for index in range(64)
}
PREDICTIONS = TRAINING_SET | {
    "month": "The month that the model was fitted for.",
    "margin": "The member's raw output on a validation row, before any refit.",
    "score": "The blend's probability on a validation row, before any refit.",
}
MODEL_IN_FORCE = {
    "month": "The month that the decision is for.",
    "model_version": "The version whose scores are issued.",
    "challenger": "The month's own version.",
    "incumbent": "The version in force in the month before.",
    "decision": "`promoted`, `incumbent kept`, `awaiting approval`, `pinned` or `no challenger yet`.",
    "comparison": "The two on validation rows that neither was fitted on.",
}
SCORES = CONTRACT | {
    "month": "The month of `reported_at`.",
    "score": "The calibrated probability, by the month's own model or, until that exists, the champion.",
    "model_version": "The version that gave `score`.",
    "scored_by": "`own model` or `champion`.",
    "score_in_force": "The probability by the model in force, which ranks the queue.",
    "version_in_force": "The version that gave `score_in_force`.",
    "input_digest": _INPUT_DIGEST,
}
REVIEW_QUEUE = CONTRACT | {
    "day": "The day of `reported_at`.",
    "rank": "The row's place in its day, from 1.",
    "score": "The probability by the model in force.",
    "reasons": "Up to three things that raise the score most.",
    "picked_by": "`score`, or `random sample` for a row from below the cut.",
    "model_version": "The version in force.",
    "input_digest": _INPUT_DIGEST,
}
WORKLISTS = {
    "batch": "The number of the issue within its month.",
    "issued_at": "When it was issued.",
    "last_day": "The newest day among its rows.",
    "scored_rows": "The scores that it put on record.",
    "queued_rows": "Those of them that went to analysts.",
    "model_version": "The version in force.",
}


class Typed(NamedTuple):
    type: str
    description: str


METRICS = {
    "month": Typed("varchar", "The month that was scored."),
    "model": Typed("varchar", "A member, or `ensemble`."),
    "pr_auc": Typed("double", "Average precision over the labelled rows; null without positives."),
    "roc_auc": Typed("double", "The chance that a positive outranks a negative."),
    "positives": Typed("bigint", "Rows labelled positive."),
    "expected_positives": Typed("double", "The sum of the labelled rows' scores."),
    "scored_rows": Typed("bigint", "All rows of the month."),
    "label_coverage": Typed("double", "The share of them that have a label."),
    "provisional": Typed("boolean", "True until all of the month's labels are due."),
    **{
        f"recall_top_{percent}_percent": Typed(
            "double", f"The share of positives in each day's top {percent}%."
        )
        for percent in (1, 2, 5, 10)
    },
    "pr_auc_low": Typed("double", "The lower end of a 95% interval that resamples parties."),
    "pr_auc_high": Typed("double", "Its upper end."),
    "threshold": Typed("double", "The F1-best score on validation, at which the next four are counted."),
    "true_positives": Typed("bigint", "Positives at or above the threshold."),
    "false_positives": Typed("bigint", "Negatives at or above it."),
    "false_negatives": Typed("bigint", "Positives below it."),
    "true_negatives": Typed("bigint", "Negatives below it."),
    "issued_pr_auc": Typed("double", "PR-AUC of the scores as first issued, which nothing restates."),
    "issued_recall": Typed(
        "double", "The share of positives that were queued; estimated from the random sample if there is one."
    ),
    "basis": Typed("varchar", "A digest of the scores and labels behind the figures."),
}
