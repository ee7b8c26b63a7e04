"""Which groups of columns hold a row's score up."""

from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import logit

from aml_pipeline.models.dataset import categorical_columns

ROWS_PER_CALL = 20_000
CERTAINTY = 1e-15


def neutralise(rows: pd.DataFrame, columns: Iterable[str], typical: Mapping[str, object]) -> pd.DataFrame:
    """The rows with these columns set to their typical values."""
    return _variants(rows, [list(columns)], typical).set_axis(rows.index)


def score_drops(
    score: Callable[[pd.DataFrame], ArrayLike],
    rows: pd.DataFrame,
    groups: Mapping[str, Sequence[str]],
    typical: Mapping[str, object],
) -> pd.DataFrame:
    """How far each row's log-odds fall when a group is neutralised: a column per group.

    `score` returns probabilities. A group with no column among those of `rows` drops nothing, at no cost.
    """
    present = {name: [column for column in columns if column in rows] for name, columns in groups.items()}
    changed = [name for name, columns in present.items() if columns]
    variants = [[], *(present[name] for name in changed)]
    drops = np.zeros((len(rows), len(changed)))
    step = max(1, ROWS_PER_CALL // len(variants))
    for start in range(0, len(rows), step):
        probability = np.asarray(score(_variants(rows.iloc[start : start + step], variants, typical)))
        log_odds = logit(probability.astype(np.float64).clip(CERTAINTY, 1 - CERTAINTY)).reshape(
            len(variants), -1
        )
        drops[start : start + step] = (log_odds[0] - log_odds[1:]).T
    return pd.DataFrame(drops, index=rows.index, columns=changed).reindex(
        columns=list(groups), fill_value=0.0
    )


def _variants(rows: pd.DataFrame, variants: list[list[str]], typical: Mapping[str, object]) -> pd.DataFrame:
    """The rows once for each list of columns, with those columns neutralised."""
    categorical = set(categorical_columns(rows))
    copies = {
        name: np.tile(
            column.to_numpy(object) if name in categorical else column.to_numpy(np.float32, na_value=np.nan),
            (len(variants), 1),
        )
        for name, column in rows.items()
    }
    for position, columns in enumerate(variants):
        for name in columns:
            copies[name][position] = typical[name]
    return pd.DataFrame({name: values.ravel() for name, values in copies.items()})
