"""A synthetic year of the FM-1 register, in the proportions that the paper gives for the real one.

Everything in it is invented. Scores on it show that the product runs, and nothing about its quality.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.csv

from aml_pipeline.errors import Refusal
from aml_pipeline.store.files import replacing
from aml_pipeline.synthetic.register_activity import YEAR, Circles, days_in, everyday_rows, laundering_rows
from aml_pipeline.synthetic.register_export import Export
from aml_pipeline.synthetic.register_filing import file_messages
from aml_pipeline.synthetic.register_world import PAPER_ROWS, World

MIN_ROWS = 1_000
MIN_POSITIVES = 120
"""However few the rows: enough to fit a model for August."""

_POSITIVES_BY_MONTH = np.array([19, 21, 24, 23, 26, 24, 25, 45, 30, 28, 11, 29])
_LOOK_ALIKE_SHARE = 0.03
_REPEATED_SHARE = 0.03
_BATCH_ROWS = 50_000


def write_register(folder: Path, rows: int = PAPER_ROWS, seed: int = 0) -> list[Path]:
    """Writes one CSV file for each month, with `rows` rows in all."""
    if rows < MIN_ROWS:
        raise Refusal(f"{rows:,} rows are too few for a synthetic year. Ask for at least {MIN_ROWS:,}.")
    random = np.random.default_rng(seed)
    positives = max(MIN_POSITIVES, round(_POSITIVES_BY_MONTH.sum() * rows / PAPER_ROWS))
    world = World(rows, random)
    rings = Circles.draw(world, round(2 * positives**0.5), is_criminal=True, random=random)
    firms = Circles.draw(world, round(0.4 * rows**0.5), is_criminal=False, random=random)
    export = Export(world, random)
    rows_by_month = _apportion(rows, np.array([days_in(month) for month in range(12)]))
    positives_by_month = _apportion(positives, _POSITIVES_BY_MONTH)

    paths = []
    for month, count in enumerate(rows_by_month):
        look_alikes, repeats = round(count * _LOOK_ALIKE_SHARE), round(count * _REPEATED_SHARE)
        payments = [
            laundering_rows(world, rings, month, positives_by_month[month], random),
            firms.episodes(month, look_alikes, random).head(look_alikes),
        ]
        payments.append(everyday_rows(world, month, count - repeats - sum(map(len, payments)), random))
        first_id = 10_000_001 + rows_by_month[:month].sum()
        messages = file_messages(world, pd.concat(payments), repeats, month, first_id, random)
        paths.append(folder / f"synthetic-fm1-{YEAR}-{month + 1:02d}.csv")
        _write_csv(paths[-1], messages, export)
    return paths


def _apportion(total: int, weights: np.ndarray) -> np.ndarray:
    return np.diff(np.cumsum(weights) * total // weights.sum(), prepend=0)


def _write_csv(path: Path, messages: pd.DataFrame, export: Export) -> None:
    with replacing(path) as draft, draft.open("wb") as file:
        for start in range(0, len(messages), _BATCH_ROWS):
            table = export.table(messages.iloc[start : start + _BATCH_ROWS])
            pyarrow.csv.write_csv(table, file, pyarrow.csv.WriteOptions(include_header=start == 0))
