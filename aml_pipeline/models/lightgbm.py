"""LightGBM."""

from pathlib import Path
from typing import Any

import lightgbm
import numpy as np

from aml_pipeline.models.base import Model
from aml_pipeline.models.columns import lightgbm_basics
from aml_pipeline.models.dataset import Dataset
from aml_pipeline.models.options import FitOptions

DEFAULT: dict[str, Any] = {
    "learning_rate": 0.05,
    "num_leaves": 20,
    "extra_trees": True,
    "min_data_in_leaf": 10,
    "min_sum_hessian_in_leaf": 0.05,
    "max_delta_step": 3,
    "lambda_l2": 2,
    "max_bin": 63,
    "max_cat_to_onehot": 64,
}
FEWEST_COLUMNS = 8
"""A tree of a narrow table still sees this many columns, or it could learn no interaction."""
PAPER: dict[str, Any] = {"learning_rate": 0.05}


class LightGBM(Model):
    fits_side_by_side = True
    departures = (
        "The learning rate (0.05) and the patience (100 rounds, on validation PR-AUC) are not published.",
    )

    def _fit(self, train: Dataset, validation: Dataset | None, options: FitOptions) -> None:
        default = DEFAULT | {"feature_fraction": min(1, max(0.3, FEWEST_COLUMNS / len(self.columns)))}
        parameters = {
            **lightgbm_basics(options),
            "metric": "average_precision",
            **(PAPER | {"scale_pos_weight": train.imbalance} if options.as_published else default),
            **({"monotone_constraints": self._directions(options)} if options.monotone else {}),
            **options.overrides,
        }
        rows = lightgbm.Dataset(
            self.encoder.matrix(train.features),
            train.label,
            categorical_feature=self.encoder.category_positions,
        )
        watched = []
        if validation is not None:
            matrix = self.encoder.matrix(validation.features)
            watched = [rows.create_valid(matrix, validation.label, validation.weight)]
            parameters.setdefault("early_stopping_round", 100)
        self.booster = lightgbm.train(parameters, rows, options.trees(default=400, paper=2000), watched)
        self.rounds = self.booster.current_iteration()

    def _margin(self, matrix: np.ndarray) -> np.ndarray:
        return np.asarray(self.booster.predict(matrix, raw_score=True, num_threads=self.threads))

    def _save(self, folder: Path) -> None:
        (folder / "lightgbm.txt").write_text(self.booster.model_to_string(), encoding="utf-8")

    def _load(self, folder: Path) -> None:
        self.booster = lightgbm.Booster(model_str=(folder / "lightgbm.txt").read_text(encoding="utf-8"))
