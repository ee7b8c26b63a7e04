"""Random forest, a baseline."""

import numpy as np
from scipy.special import logit
from sklearn.ensemble import RandomForestClassifier

from aml_pipeline.models.dataset import Dataset
from aml_pipeline.models.forest import Forest
from aml_pipeline.models.options import FitOptions

SMALLEST_SHARE = 1e-4


class RandomForest(Forest):
    departures = ("Categories enter as ranks by frequency.",)

    def _fit(self, train: Dataset, validation: Dataset | None, options: FitOptions) -> None:
        self.rounds = options.trees(default=300, paper=300)
        parameters = {
            "n_estimators": self.rounds,
            "random_state": options.seed,
            "n_jobs": options.threads,
            **(
                {"class_weight": {0: 1, 1: train.imbalance}}
                if options.as_published
                else {"min_samples_leaf": 2}
            ),
            **({"monotonic_cst": self._directions(options)} if options.monotone else {}),
            **options.overrides,
        }
        matrix = self.encoder.matrix(train.features)
        self.forest = RandomForestClassifier(**parameters).fit(matrix, train.label.astype(int))
        # Threads would add the trees' votes in the order they finish, which changes the last bit.
        self.forest.n_jobs = 1

    def _margin(self, matrix: np.ndarray) -> np.ndarray:
        share = self.forest.predict_proba(np.ascontiguousarray(matrix))[:, 1]
        return logit(SMALLEST_SHARE + (1 - 2 * SMALLEST_SHARE) * share)
