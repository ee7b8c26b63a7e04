"""The model that scores register rows: bank embeddings, members and their blend, in one folder."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import pandas as pd

from aml_pipeline.config.register import RegisterSettings
from aml_pipeline.errors import Refusal
from aml_pipeline.features.inputs import BANKS
from aml_pipeline.graph.embedding import Embedding, column_families
from aml_pipeline.home import Home
from aml_pipeline.models.dataset import Dataset
from aml_pipeline.models.ensemble import Ensemble
from aml_pipeline.register.tables import feature_names
from aml_pipeline.register.versions import Version

EMBEDDING_FOLDER = "bank_embeddings"


def with_embeddings(features: pd.DataFrame, embedding: Embedding | None) -> pd.DataFrame:
    if embedding is None:
        return features
    return pd.concat([features, embedding.pair_columns(*(features[bank] for bank in BANKS))], axis=1)


def dataset_of(rows: pd.DataFrame, register: RegisterSettings, embedding: Embedding | None) -> Dataset:
    """Rows of a training set, as the model families take them."""
    rows = rows.reset_index(drop=True)
    families = {name: family for family, names in feature_names(register).items() for name in names}
    return Dataset(
        with_embeddings(rows[list(families)], embedding),
        rows["label"].to_numpy(bool),
        rows["weight"].to_numpy(float),
        families | (column_families() if embedding is not None else {}),
    )


@dataclass(frozen=True)
class RegisterModel:
    ensemble: Ensemble
    embedding: Embedding | None

    @property
    def inputs(self) -> list[str]:
        """The feature columns that `score` needs."""
        made_here = column_families()
        banks = BANKS if self.embedding is not None else ()
        return [name for name in dict.fromkeys([*self.ensemble.columns, *banks]) if name not in made_here]

    def score(self, features: pd.DataFrame) -> pd.DataFrame:
        """`score`, and `score_<member>` for each member."""
        if missing := [column for column in self.inputs if column not in features]:
            raise Refusal(
                f"The model reads {missing[0]}, which the present settings no longer make. Refit with "
                "`aml run`; if the model is pinned, release it first with `aml promote --release`."
            )
        return self.ensemble.score(with_embeddings(features[self.inputs], self.embedding))

    @classmethod
    def of(cls, home: Home, version: Version) -> Self:
        return cls.load(home.store / version.folder, home.settings.compute.threads)

    def save(self, folder: Path) -> None:
        self.ensemble.save(folder)
        if self.embedding is not None:
            self.embedding.save(folder / EMBEDDING_FOLDER)

    @classmethod
    def load(cls, folder: Path, threads: int = 1) -> Self:
        vectors = folder / EMBEDDING_FOLDER
        return cls(Ensemble.load(folder, threads), Embedding.load(vectors) if vectors.exists() else None)
