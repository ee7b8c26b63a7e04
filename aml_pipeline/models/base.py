"""What every family offers: `fit`, `margin`, `save` and `load`."""

import json
from abc import ABC, abstractmethod
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from aml_pipeline.errors import Refusal
from aml_pipeline.models.columns import useful_columns
from aml_pipeline.models.dataset import Dataset
from aml_pipeline.models.encoding import Encoder
from aml_pipeline.models.options import FitOptions
from aml_pipeline.store.files import write_json


@dataclass(eq=False)
class Model(ABC):
    """A family fills in the four abstract methods, which see encoded matrices only."""

    encoder: Encoder
    threads: int
    rounds: int = 0
    """The trees or epochs that the model has."""
    offset: float = 0.0
    """Undoes the sampling of negatives, so that the margins of different fits share a scale."""

    refits: ClassVar[bool] = True
    """Whether the default recipe fits again, with the validation rows added."""
    fits_side_by_side: ClassVar[bool] = False
    """Whether two fits can share a process, and give the same model at any number of threads."""
    departures: ClassVar[tuple[str, ...]] = ()
    """Where the paper's recipe differs from the paper, or assumes what the paper leaves unsaid."""

    @classmethod
    def fit(cls, train: Dataset, validation: Dataset | None, options: FitOptions) -> Self:
        """Learns from `train`. `validation` serves for early stopping alone."""
        if not train.has_both_classes:
            raise Refusal(
                f"The {len(train):,} training rows hold {train.positives:,} positives, and a model needs "
                "both classes. Check the label column and which of its values count as positive."
            )
        model = cls(Encoder.fit(train.features, cls._choose_columns(train, options)), options.threads)
        model.offset = train.base_log_odds + float(np.log(train.imbalance))
        can_stop = options.stops_early and validation is not None and validation.has_both_classes
        model._fit(train, validation if can_stop else None, options)
        return model

    @property
    def columns(self) -> list[str]:
        return self.encoder.columns

    def margin(self, features: pd.DataFrame) -> np.ndarray:
        """Higher is more suspicious. A row's margin does not depend on the rows beside it."""
        if len(features) == 0:
            return np.empty(0)
        return self._margin(self.encoder.matrix(features)).astype(np.float64) + self.offset

    def save(self, folder: Path) -> None:
        state = {"encoder": asdict(self.encoder), "rounds": self.rounds, "offset": self.offset}
        write_json(folder / "model.json", state)
        self._save(folder)

    @classmethod
    def load(cls, folder: Path, threads: int = 1) -> Self:
        state = json.loads((folder / "model.json").read_text(encoding="utf-8"))
        model = cls(Encoder(**state["encoder"]), threads, state["rounds"], state["offset"])
        model._load(folder)
        return model

    def _directions(self, options: FitOptions) -> list[int]:
        return [options.monotone.get(name, 0) for name in self.columns]

    @classmethod
    def _choose_columns(cls, train: Dataset, options: FitOptions) -> list[str]:
        return list(train.features) if options.as_published else useful_columns(train)

    @abstractmethod
    def _fit(self, train: Dataset, validation: Dataset | None, options: FitOptions) -> None: ...

    @abstractmethod
    def _margin(self, matrix: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def _save(self, folder: Path) -> None: ...

    @abstractmethod
    def _load(self, folder: Path) -> None: ...
