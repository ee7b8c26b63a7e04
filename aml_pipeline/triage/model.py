"""The fitted model: its families' states, its members and their frozen blend."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from aml_pipeline.models.base import Model
from aml_pipeline.models.calibration import Platt
from aml_pipeline.models.options import FitOptions
from aml_pipeline.models.registry import family
from aml_pipeline.store.files import write_json
from aml_pipeline.triage import members
from aml_pipeline.triage.alerts import Alerts
from aml_pipeline.triage.blend import Blend
from aml_pipeline.triage.families.base import State
from aml_pipeline.triage.features import apply_family, fit_family, side_by_side
from aml_pipeline.triage.recipe import LEADER, Recipe


@dataclass(frozen=True, eq=False)
class TriageModel:
    recipe: Recipe
    states: Mapping[str, State]
    members: Mapping[str, list[Model]]
    blend: Blend
    summary: pd.DataFrame
    """For each input: its `typical` value among false alerts, its `spread` and its `importance`."""

    @classmethod
    def fit(cls, alerts: Alerts, recipe: Recipe, blend: Blend, options: FitOptions) -> Self:
        """`blend` is that of the recipe's out-of-fold margins on the same alerts."""
        fitted = {name: fit_family(name, alerts) for name in recipe.families}
        train = members.dataset(side_by_side(own for _, own in fitted.values()), alerts.label)
        if recipe.selection is not None:
            train = train.select(members.selected(members.null_importances(train, options), recipe.selection))
        models = {name: members.fit_member(name, recipe, train, options) for name in recipe.members}
        gains = pd.concat(map(members.gains, models[LEADER]), axis=1).sum(axis=1)
        inputs = train.features[gains.index].astype(np.float64)
        summary = {
            "typical": inputs[~train.label].median(),
            "spread": inputs.std(),
            "importance": gains / (gains.sum() or 1),
        }
        states = {name: state for name, (state, _) in fitted.items()}
        return cls(recipe, states, models, blend, pd.DataFrame(summary))

    def features(self, alerts: Alerts) -> pd.DataFrame:
        found = side_by_side(apply_family(name, state, alerts) for name, state in self.states.items())
        return found[self.summary.index]

    def probability(self, features: pd.DataFrame) -> np.ndarray:
        margins = {name: members.margin(models, features) for name, models in self.members.items()}
        return self.blend.probability(margins)

    def score(self, alerts: Alerts) -> np.ndarray:
        return self.probability(self.features(alerts))

    def save(self, folder: Path) -> None:
        stored = {"recipe": self.recipe.as_dict(), "blend": asdict(self.blend)}
        write_json(folder / "triage.json", stored)
        self.summary.to_parquet(folder / "inputs.parquet")
        for name, state in self.states.items():
            np.savez_compressed(folder / f"{name}.npz", allow_pickle=False, **state)
        for name, models in self.members.items():
            for number, model in enumerate(models):
                model.save(folder / f"{name}-{number}")

    @classmethod
    def load(cls, folder: Path, threads: int = 1) -> Self:
        stored = json.loads((folder / "triage.json").read_text(encoding="utf-8"))
        recipe = Recipe.from_dict(stored["recipe"])
        states = {}
        for name in recipe.families:
            with np.load(folder / f"{name}.npz") as arrays:
                states[name] = dict(arrays)
        models = {
            name: [
                family(name).load(folder / f"{name}-{n}", threads)
                for n in range(recipe.for_member(name).seeds)
            ]
            for name in recipe.members
        }
        blend = Blend(stored["blend"]["curves"], Platt(**stored["blend"]["platt"]))
        return cls(recipe, states, models, blend, pd.read_parquet(folder / "inputs.parquet"))
