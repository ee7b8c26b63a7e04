"""The chronological split, and whether its parts hold enough labels to study."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import pandas as pd

from aml_pipeline.config.register import RegisterSettings
from aml_pipeline.errors import Refusal
from aml_pipeline.store.engine import Connection
from aml_pipeline.store.sql import render

TRAIN_PERCENT, TEST_PERCENT = 70, 15


@dataclass(frozen=True)
class Split:
    validation_start: datetime
    test_start: datetime
    """Also the cut-off of every fit."""
    due_before: datetime
    """Later rows had no label yet at the cut-off."""


def choose_split(connection: Connection, register: RegisterSettings) -> Split:
    """Of the connection's `transactions`."""
    query = render("study/split", train_percent=TRAIN_PERCENT, test_percent=TEST_PERCENT)
    validation_start, test_start = connection.execute(query).fetchall()[0]
    if test_start is None or validation_start == test_start:
        raise Refusal("The register has too few distinct report times to split in three. Add more days.")
    return Split(validation_start, test_start, test_start - timedelta(days=register.label_delay_days))


def check_labels(parts: pd.DataFrame, split: Split, register: RegisterSettings) -> None:
    """Refuses a split with a part that nothing can be learnt from or measured on."""
    counts = parts.drop(columns=["first_report", "last_report"]).set_index("part")
    train, validation, test = counts.reindex(["train", "validation", "test"], fill_value=0).to_dict("records")
    if train["due_positives"] < register.training.min_positives or not train["due_negatives"]:
        raise Refusal(
            f"The study's training part holds {train['due_positives']:,} known positives and "
            f"{train['due_negatives']:,} negatives. It needs both, and {register.training.min_positives} "
            "positives (min_positives under [register.training]). Add more labelled history."
        )
    if not (validation["due_positives"] and validation["due_negatives"]):
        raise Refusal(
            f"The study's validation part opens on {split.validation_start:%Y-%m-%d}. With "
            f"label_delay_days = {register.label_delay_days}, {validation['due_positives']:,} of its "
            f"positives and {validation['due_negatives']:,} of its negatives are known when the test part "
            f"opens on {split.test_start:%Y-%m-%d}, and calibration needs both. Add more labelled history."
        )
    if not 0 < test["positives"] < test["labelled_rows"]:
        raise Refusal(
            f"The study's test part, from {split.test_start:%Y-%m-%d}, holds {test['positives']:,} positives "
            f"among {test['labelled_rows']:,} labelled rows, and needs both classes. Wait for its labels, or "
            "set last_month under [register] to a month whose labels are in."
        )
