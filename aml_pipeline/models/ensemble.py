"""The members and their blend as one model."""

import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from aml_pipeline.models.base import Model
from aml_pipeline.models.blending import Blend, fit_blend
from aml_pipeline.models.dataset import Dataset, categorical_columns
from aml_pipeline.models.encoding import commonest_category
from aml_pipeline.models.registry import family
from aml_pipeline.store.files import write_json

__all__ = ["Blend", "Ensemble", "fit_blend", "typical_values"]

Typical = dict[str, float | str | None]


def typical_values(train: Dataset) -> Typical:
    """What an ordinary negative has in each column: the commonest category (as a digest), or the median.

    A number that most negatives lack is typically missing.
    """
    negatives = train.features[~train.label]
    categorical = set(categorical_columns(negatives))
    typical: Typical = {}
    for name, column in negatives.items():
        if name in categorical:
            typical[name] = commonest_category(column)
        else:
            known = column.dropna().to_numpy(np.float32)
            typical[name] = (
                float(np.quantile(known, 0.5, method="lower")) if 2 * len(known) > len(column) else None
            )
    return typical


@dataclass(frozen=True, eq=False)
class Ensemble:
    members: dict[str, Model]
    blend: Blend
    typical: Typical
    """From `typical_values`: what a column is set to in order to neutralise it."""

    @property
    def columns(self) -> list[str]:
        """The features that some member reads."""
        return list(dict.fromkeys(name for member in self.members.values() for name in member.columns))

    def margins(self, features: pd.DataFrame) -> pd.DataFrame:
        margins = {name: member.margin(features) for name, member in self.members.items()}
        return pd.DataFrame(margins, index=features.index)

    def score(self, features: pd.DataFrame) -> pd.DataFrame:
        """`score` and `score_<member>`, under the index of `features`."""
        return self.blend.scores(self.margins(features))

    def weighing_at_least(self, share: float) -> Self:
        """Without its slighter members. What a change does to a row's log-odds stays all but the same."""
        kept = [name for name, weight in self.blend.weights.items() if weight >= share]
        blend = replace(
            self.blend,
            calibrators={name: self.blend.calibrators[name] for name in kept},
            weights={name: self.blend.weights[name] for name in kept},
        )
        return replace(self, members={name: self.members[name] for name in kept}, blend=blend)

    def save(self, folder: Path) -> None:
        write_json(folder / "ensemble.json", {"blend": self.blend.to_json(), "typical": self.typical})
        for name, member in self.members.items():
            member.save(folder / name)

    @classmethod
    def load(cls, folder: Path, threads: int = 1) -> Self:
        state = json.loads((folder / "ensemble.json").read_text(encoding="utf-8"))
        blend = Blend.from_json(state["blend"])
        members = {name: family(name).load(folder / name, threads) for name in blend.weights}
        return cls(members, blend, state["typical"])
