"""XGBoost, a baseline."""

from pathlib import Path
from typing import Any

import numpy as np
import xgboost

from aml_pipeline.models.base import Model
from aml_pipeline.models.dataset import Dataset, categorical_columns
from aml_pipeline.models.options import FitOptions

DEFAULT: dict[str, Any] = {"eta": 0.04, "max_depth": 5, "colsample_bytree": 0.3, "lambda": 5, "max_bin": 64}
PAPER: dict[str, Any] = {"eta": 0.05}


class XGBoost(Model):
    departures = (
        "The learning rate (0.05) is not published.",
        "Its numeric columns are not standardised, which changes no split of a tree.",
    )

    @classmethod
    def _choose_columns(cls, train: Dataset, options: FitOptions) -> list[str]:
        left_out = categorical_columns(train.features) if options.as_published else []
        return [name for name in super()._choose_columns(train, options) if name not in left_out]

    def _fit(self, train: Dataset, validation: Dataset | None, options: FitOptions) -> None:
        parameters = {
            "objective": "binary:logistic",
            "eval_metric": "aucpr",
            "seed": options.seed,
            "nthread": options.threads,
            **(PAPER | {"scale_pos_weight": train.imbalance} if options.as_published else DEFAULT),
            **({"monotone_constraints": tuple(self._directions(options))} if options.monotone else {}),
            **options.overrides,
        }
        watched, callbacks = [], []
        # The paper's XGBoost runs all its rounds.
        if validation is not None and options.early_stopping:
            watched = [(self._rows(self.encoder.matrix(validation.features), validation.label), "validation")]
            callbacks = [xgboost.callback.EarlyStopping(rounds=100, save_best=True)]
        self.booster = xgboost.train(
            parameters,
            self._rows(self.encoder.matrix(train.features), train.label),
            options.trees(default=500, paper=500),
            evals=watched,
            callbacks=callbacks,
            verbose_eval=False,
        )
        self.rounds = self.booster.num_boosted_rounds()

    def _rows(self, matrix: np.ndarray, label: np.ndarray | None = None) -> xgboost.DMatrix:
        kinds = ["q"] * len(self.encoder.numeric) + ["c"] * len(self.encoder.categories)
        return xgboost.DMatrix(
            matrix, label, feature_types=kinds, enable_categorical=True, nthread=self.threads
        )

    def _margin(self, matrix: np.ndarray) -> np.ndarray:
        return self.booster.predict(self._rows(matrix), output_margin=True)

    def _save(self, folder: Path) -> None:
        self.booster.save_model(folder / "xgboost.ubj")

    def _load(self, folder: Path) -> None:
        self.booster = xgboost.Booster(model_file=folder / "xgboost.ubj")
        self.booster.set_param({"nthread": self.threads})
