"""How far each column has moved from a reference, by the population stability index (PSI).

PSI is the sum over bins of `(now - before) * ln(now / before)`, where both are shares of the rows. Missing
values have a bin of their own. By convention, below 0.1 is stable and above 0.25 is a large shift.
"""

import hashlib
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

Profile = dict[str, dict[str, Any]]
"""By column: its `edges` or hashed `values`, and the `shares` of its bins, the last for missing values."""

_QUANTILES = np.arange(1, 10) / 10
_COMMONEST_VALUES = 20
# An empty bin would make the index infinite.
_LEAST_SHARE = 1e-4


def profile(frame: pd.DataFrame, weight: ArrayLike | None = None) -> Profile:
    """A reference that JSON can hold. It has no category text, though a known value can be tested for.

    Numbers are cut at their deciles. Other columns get a bin for each common value and one for the rest.
    `weight` undoes sampling. A frame without rows gives an empty profile.
    """
    weights = np.ones(len(frame)) if weight is None else np.asarray(weight, dtype=float)
    reference: Profile = {}
    for name, values in frame.items() if len(frame) else ():
        bins: dict[str, Any]
        if pd.api.types.is_numeric_dtype(values):
            bins = {"edges": _edges(_numbers(values), weights)}
        else:
            totals = pd.Series(weights).groupby(_hashes(values)).sum()
            bins = {"values": totals.nlargest(_COMMONEST_VALUES).index.tolist()}
        reference[str(name)] = bins | {"shares": _shares(bins, values, weights).tolist()}
    return reference


def compare(profile: Profile, frame: pd.DataFrame) -> pd.DataFrame:
    """`column`, `psi`, `missing_before` and `missing_now` for each column of the profile.

    A column that the frame lacks counts as wholly missing. Without rows, the current figures are NaN.
    """
    rows = []
    for name, values in frame.reindex(columns=list(profile)).items():
        bins = profile[str(name)]
        before = np.array(bins["shares"])
        now = _shares(bins, values, np.ones(len(frame))) if len(frame) else np.full_like(before, np.nan)
        old, new = np.maximum(before, _LEAST_SHARE), np.maximum(now, _LEAST_SHARE)
        rows.append((name, np.sum((new - old) * np.log(new / old)), before[-1], now[-1]))
    return pd.DataFrame(rows, columns=["column", "psi", "missing_before", "missing_now"])


def _edges(numbers: np.ndarray, weights: np.ndarray) -> list[float]:
    """Each bin holds its upper edge."""
    finite = np.isfinite(numbers)
    if not finite.any():
        return []
    numbers, weights = numbers[finite], weights[finite]
    deciles = np.quantile(numbers, _QUANTILES, weights=weights, method="inverted_cdf")
    edges, repeats = np.unique(deciles, return_counts=True)
    # A value that spans several deciles gets a bin to itself. Otherwise a flag that is nearly always 1 would
    # share its bin with 0, and no change in it would show.
    just_below = np.nextafter(edges[repeats > 1], -np.inf)
    return np.union1d(edges, just_below).tolist()


def _shares(bins: dict[str, Any], values: pd.Series, weights: np.ndarray) -> np.ndarray:
    if "edges" in bins:
        rest = len(bins["edges"])
        places = np.searchsorted(bins["edges"], _numbers(values))
    else:
        rest = len(bins["values"])
        places = pd.Index(bins["values"], dtype=object).get_indexer(_hashes(values))
        places[places < 0] = rest
    places[values.isna().to_numpy()] = rest + 1
    return np.bincount(places, weights, minlength=rest + 2) / weights.sum()


def _numbers(values: pd.Series) -> np.ndarray:
    return values.to_numpy(dtype=float, na_value=np.nan)


def _hashes(values: pd.Series) -> np.ndarray:
    codes, distinct = pd.factorize(values)
    hashes = [hashlib.sha256(str(value).encode()).hexdigest()[:12] for value in distinct]
    return np.array([*hashes, None], dtype=object)[codes]  # a missing value has the code -1
