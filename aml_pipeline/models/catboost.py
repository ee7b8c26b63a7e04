"""CatBoost."""

from pathlib import Path
from typing import Any

import catboost
import numpy as np
import pandas as pd

from aml_pipeline.models.base import Model
from aml_pipeline.models.dataset import Dataset
from aml_pipeline.models.options import FitOptions

DEFAULT: dict[str, Any] = {
    "learning_rate": 0.09,
    "depth": 5,
    "border_count": 128,
    "max_ctr_complexity": 1,
    "one_hot_max_size": 64,
    "l2_leaf_reg": 5,
    "boosting_type": "Plain",
    "leaf_estimation_iterations": 1,
    "boost_from_average": True,
}
COLUMNS_PER_SPLIT = (8, 35)
"""Each split looks at a fifth of the columns, within these bounds. The upper one bounds the time."""
PAPER: dict[str, Any] = {"learning_rate": 0.05}


class CatBoost(Model):
    fits_side_by_side = True
    departures = (
        "The learning rate (0.05) and the patience (100 rounds, on validation PR-AUC) are not published.",
    )

    def _fit(self, train: Dataset, validation: Dataset | None, options: FitOptions) -> None:
        columns = len(self.columns)
        default = DEFAULT | {"rsm": min(1.0, float(np.clip(columns / 5, *COLUMNS_PER_SPLIT)) / columns)}
        parameters = {
            "loss_function": "Logloss",
            "iterations": options.trees(default=350, paper=2000),
            "allow_writing_files": False,
            "logging_level": "Silent",
            "random_seed": options.seed,
            "thread_count": options.threads,
            **(PAPER | {"scale_pos_weight": train.imbalance} if options.as_published else default),
            **({"monotone_constraints": self._directions(options)} if options.monotone else {}),
            **options.overrides,
        }
        watched = None
        if validation is not None:
            watched = self._pool(self.encoder.matrix(validation.features), validation.label)
            metric = "PRAUC:use_weights=false" if "scale_pos_weight" in parameters else "PRAUC"
            parameters = {"eval_metric": metric, "early_stopping_rounds": 100} | parameters
        self.booster = catboost.CatBoost(parameters)
        self.booster.fit(self._pool(self.encoder.matrix(train.features), train.label), eval_set=watched)
        self.rounds = self.booster.tree_count_
        # The time and a random id would make the files of two equal fits differ.
        metadata = self.booster.get_metadata()
        for key in ("model_guid", "train_finish_time"):
            del metadata[key]

    def contributions(self, features: pd.DataFrame) -> pd.DataFrame:
        """TreeSHAP: what each column adds to each row's margin."""
        pool = self._pool(self.encoder.matrix(features))
        values = self.booster.get_feature_importance(pool, type="ShapValues", thread_count=self.threads)
        return pd.DataFrame(values[:, :-1], index=features.index, columns=self.columns)

    def _pool(self, matrix: np.ndarray, label: np.ndarray | None = None) -> catboost.Pool:
        codes = self.encoder.category_positions
        numbers = pd.DataFrame(matrix[:, : len(self.encoder.numeric)], copy=False)
        categories = pd.DataFrame({at: pd.Categorical(matrix[:, at].astype(np.int32)) for at in codes})
        return catboost.Pool(
            pd.concat([numbers, categories], axis=1) if codes else numbers,
            None if label is None else label.astype(np.int8),
            cat_features=codes,
            thread_count=self.threads,
        )

    def _margin(self, matrix: np.ndarray) -> np.ndarray:
        return self.booster.predict(self._pool(matrix), "RawFormulaVal", thread_count=self.threads)

    def _save(self, folder: Path) -> None:
        self.booster.save_model(str(folder / "catboost.cbm"))

    def _load(self, folder: Path) -> None:
        self.booster = catboost.CatBoost().load_model(str(folder / "catboost.cbm"))
