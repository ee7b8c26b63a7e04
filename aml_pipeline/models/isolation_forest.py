"""Isolation Forest."""

import numpy as np
from sklearn import ensemble

from aml_pipeline.models.columns import strongest_columns
from aml_pipeline.models.dataset import Dataset
from aml_pipeline.models.forest import Forest
from aml_pipeline.models.options import FitOptions


class IsolationForest(Forest):
    refits = False
    departures = ("The number of trees (100) is not published. Categories enter as ranks by frequency.",)

    @classmethod
    def _choose_columns(cls, train: Dataset, options: FitOptions) -> list[str]:
        return list(train.features) if options.as_published else strongest_columns(train, 16, options)

    def _fit(self, train: Dataset, validation: Dataset | None, options: FitOptions) -> None:
        self.rounds = options.trees(default=100, paper=100)
        self.offset = 0.0
        parameters = {
            "n_estimators": self.rounds,
            "contamination": 0.0018 if options.as_published else "auto",
            "random_state": options.seed,
            **options.overrides,
        }
        # Sampling has made positives common, and what is common is not isolated.
        rows = train if options.as_published else train.subset(~train.label)
        self.forest = ensemble.IsolationForest(**parameters).fit(self.encoder.matrix(rows.features))

    def _margin(self, matrix: np.ndarray) -> np.ndarray:
        return -self.forest.score_samples(np.ascontiguousarray(matrix))
