"""Out-of-fold margins of recipes. Whatever two recipes share is worked out once."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from aml_pipeline.config.alerts import FoldKind
from aml_pipeline.evaluation.bootstrap import Bootstrap, Interval
from aml_pipeline.evaluation.metrics import roc_auc
from aml_pipeline.models.options import FitOptions
from aml_pipeline.store.files import replacing
from aml_pipeline.store.partitions import digest
from aml_pipeline.triage import members
from aml_pipeline.triage.alerts import Alerts
from aml_pipeline.triage.blend import Blend
from aml_pipeline.triage.features import FITTED, apply_family, fit_family, side_by_side
from aml_pipeline.triage.folds import Split, splits
from aml_pipeline.triage.recipe import Recipe

SCORING_REPEATS = (42, 43, 44)
TUNING_REPEATS = (100, 101)
"""Whatever is chosen among many is chosen on these, and then faces the scoring repeats once."""


@dataclass(frozen=True, eq=False)
class OutOfFold:
    """The alerts that a fold judged: all of them, or with time-ordered folds all but the earliest."""

    rows: np.ndarray
    fold: np.ndarray
    label: np.ndarray
    score: np.ndarray

    @property
    def auc(self) -> float:
        area = roc_auc(self.label, self.score)
        assert area is not None
        return area


def resampled(table: pd.DataFrame, scores: Mapping[str, np.ndarray]) -> Bootstrap:
    """Draws whole customers, where the alerts have them."""
    customers = table["customer"] if table["customer"].notna().any() else None
    return Bootstrap(table["label"].to_numpy(dtype=bool), scores, groups=customers)


def auc_interval(table: pd.DataFrame, score: np.ndarray) -> Interval:
    area = resampled(table, {"score": score}).interval("score", "roc_auc")
    assert area is not None
    return area


class _Fold:
    def __init__(self, alerts: Alerts, split: Split) -> None:
        self.alerts, self.split = alerts, split
        self._fitted: dict[str, tuple[pd.DataFrame, pd.DataFrame]] = {}
        self._importances: dict[Sequence[str], pd.DataFrame] = {}

    def margins(self, recipe: Recipe, name: str, options: FitOptions) -> np.ndarray:
        train, test = (self.alerts.take(rows) for rows in self.split)
        pairs = [self._features(family, train, test) for family in recipe.families]
        rows = members.dataset(side_by_side(own for own, _ in pairs), train.label)
        if all(column.nunique(dropna=False) < 2 for _, column in rows.features.items()):
            # Leaving a family out may leave nothing to learn from, which loses the experiment and no more.
            return np.zeros(len(test))
        if recipe.selection is not None:
            if recipe.families not in self._importances:
                self._importances[recipe.families] = members.null_importances(rows, options)
            rows = rows.select(members.selected(self._importances[recipe.families], recipe.selection))
        models = members.fit_member(name, recipe, rows, options)
        return members.margin(models, side_by_side(others for _, others in pairs))

    def _features(self, family: str, train: Alerts, test: Alerts) -> tuple[pd.DataFrame, pd.DataFrame]:
        if family in self._fitted:
            return self._fitted[family]
        state, own = fit_family(family, train)
        pair = own, apply_family(family, state, test)
        if family in FITTED:
            self._fitted[family] = pair
        return pair


class CrossValidation:
    """With a `folder`, which must be that of these alerts and options, an interrupted search resumes."""

    def __init__(
        self, alerts: Alerts, kind: FoldKind, options: FitOptions, folder: Path | None = None
    ) -> None:
        self.alerts, self.kind, self.options, self._folder = alerts, kind, options, folder
        self._folds: dict[int, list[_Fold]] = {}
        self._margins: dict[str, np.ndarray] = {}

    def out_of_fold(
        self, recipe: Recipe, repeat: int = SCORING_REPEATS[0], blend: Blend | None = None
    ) -> OutOfFold:
        """The scores are on the scale of `blend`, by default that of these folds."""
        blend = blend or self.blend(recipe, repeat)
        tests = self._tests(repeat)
        rows, fold = np.concatenate(tests), np.repeat(np.arange(len(tests)), list(map(len, tests)))
        margins = {name: self._member_margins(recipe, name, repeat) for name in recipe.members}
        return OutOfFold(rows, fold, self.alerts.label[rows], blend.probability(margins))

    def blend(self, recipe: Recipe, repeat: int = SCORING_REPEATS[0]) -> Blend:
        label = self.alerts.label[np.concatenate(self._tests(repeat))]
        return Blend.fit({name: self._member_margins(recipe, name, repeat) for name in recipe.members}, label)

    def _tests(self, repeat: int) -> list[np.ndarray]:
        if repeat not in self._folds:
            found = splits(self.alerts.table, self.kind, repeat)
            self._folds[repeat] = [_Fold(self.alerts, split) for split in found]
        return [fold.split.test for fold in self._folds[repeat]]

    def _member_margins(self, recipe: Recipe, name: str, repeat: int) -> np.ndarray:
        key = digest(recipe.for_member(name).as_dict(), repeat)
        if key not in self._margins:
            path = self._folder and self._folder / f"{key}.npy"
            if path and path.exists():
                self._margins[key] = np.load(path)
            else:
                self._margins[key] = self._fit_folds(recipe, name, repeat)
                if path:
                    with replacing(path) as draft, draft.open("wb") as file:
                        np.save(file, self._margins[key])
        return self._margins[key]

    def _fit_folds(self, recipe: Recipe, name: str, repeat: int) -> np.ndarray:
        # Small fits use threads badly, so each has one and the folds run side by side.
        options = replace(self.options, threads=1, seed=self.options.seed + repeat)
        with threadpool_limits(1, "blas"), ThreadPoolExecutor(self.options.threads) as pool:
            parts = pool.map(lambda fold: fold.margins(recipe, name, options), self._folds[repeat])
            return np.concatenate(list(parts))
