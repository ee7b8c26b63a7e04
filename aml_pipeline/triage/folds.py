"""Splitting labelled alerts: at random by class, by customer, or in order of time."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from aml_pipeline.config.alerts import AlertSettings, FoldKind
from aml_pipeline.errors import Refusal

FOLDS = 5
FIRST_TRAINING_SHARES = (0.3, 0.4)
"""Time-ordered folds start with a share in this range, so that repeats cut at different dates."""


class Split(NamedTuple):
    train: np.ndarray
    test: np.ndarray


def fitting_folds(settings: AlertSettings) -> FoldKind:
    """The folds that calibrate the model. The alerts to rank have no say, or they would sway its scores."""
    return settings.folds or ("grouped" if settings.columns.customer else "stratified")


def judging_folds(settings: AlertSettings, alerts: pd.DataFrame) -> FoldKind:
    """The folds behind reported figures: those that are most like ranking the unlabelled `alerts`."""
    known = alerts["label"].notna()
    labelled, unlabelled = alerts[known], alerts[~known]
    if (
        settings.folds is None
        and settings.columns.date
        and unlabelled["date"].min() >= labelled["date"].max()
    ):
        # The study cuts folds out of as little as the earlier half.
        earlier = labelled[labelled["date"] < labelled["date"].median()]
        if len(earlier) and _are_usable(earlier, _in_time(earlier, FIRST_TRAINING_SHARES[0], FOLDS)):
            return "time"
    return fitting_folds(settings)


def splits(table: pd.DataFrame, kind: FoldKind, seed: int) -> list[Split]:
    label = table["label"].to_numpy(dtype=bool)
    for name, count in {"positive": label.sum(), "negative": (~label).sum()}.items():
        if count < FOLDS:
            raise Refusal(
                f"Only {count:,} of the {len(label):,} alerts to learn from are {name}, fewer than the "
                f"{FOLDS} folds of cross-validation. Add more decided alerts."
            )
    random = np.random.default_rng(seed)
    if kind == "time":
        found = _in_time(table, random.uniform(*FIRST_TRAINING_SHARES), FOLDS)
    else:
        found = dealt(table, kind == "grouped", FOLDS, random)
    _require_usable(table, found, kind)
    return found


def hold_out(table: pd.DataFrame, kind: FoldKind, share: float, seed: int) -> Split:
    if kind == "time":
        (split,) = _in_time(table, 1 - share, 1)
    else:
        held = _places(table, kind == "grouped", np.random.default_rng(seed)) < share
        split = Split(np.flatnonzero(~held), np.flatnonzero(held))
    _require_usable(table, [split], kind)
    if table["label"].iloc[split.test].nunique() < 2:
        raise Refusal(
            f"The {len(split.test):,} held-out alerts are all of one class. Add more decided alerts, or "
            "raise held_out_share in [alerts.study]."
        )
    return split


def dealt(table: pd.DataFrame, by_customer: bool, folds: int, random: np.random.Generator) -> list[Split]:
    fold = (_places(table, by_customer, random) * folds).astype(int)
    return [Split(np.flatnonzero(fold != at), np.flatnonzero(fold == at)) for at in range(folds)]


def _places(table: pd.DataFrame, by_customer: bool, random: np.random.Generator) -> np.ndarray:
    """A place between 0 and 1 for each alert, spread evenly in each class and shared within a customer."""
    label, group = table["label"].to_numpy(dtype=bool), np.arange(len(table))
    if by_customer:
        customer = pd.factorize(table["customer"])[0]
        group = pd.factorize(np.where(customer < 0, -1 - group, customer))[0]
    has_positive = np.bincount(group, label) > 0
    places = np.empty(len(has_positive))
    for members in (has_positive, ~has_positive):
        places[members] = (random.permutation(members.sum()) + 0.5) / max(members.sum(), 1)
    return places[group]


def _in_time(table: pd.DataFrame, first_share: float, folds: int) -> list[Split]:
    """Each fold is judged by a model of all earlier dates. Alerts of one date stay together."""
    earlier_share = (table["date"].rank(method="min").to_numpy() - 1) / len(table)
    fold = np.searchsorted(np.linspace(first_share, 1, folds + 1), earlier_share, side="right") - 1
    return [Split(np.flatnonzero(fold < at), np.flatnonzero(fold == at)) for at in range(folds)]


def _are_usable(table: pd.DataFrame, found: list[Split]) -> bool:
    label = table["label"]
    judged = np.concatenate([split.test for split in found])
    trainable = all(len(split.test) and label.iloc[split.train].nunique() == 2 for split in found)
    return trainable and (len(found) == 1 or label.iloc[judged].nunique() == 2)


def _require_usable(table: pd.DataFrame, found: list[Split], kind: FoldKind) -> None:
    if not _are_usable(table, found):
        cause = {"time": "dates", "grouped": "customers", "stratified": "rows"}[kind]
        other = "" if kind == "stratified" else ', or set folds = "stratified" in [alerts]'
        raise Refusal(
            f"The labelled alerts have too few {cause} of each class for {kind} folds. "
            f"Add more decided alerts{other}."
        )
