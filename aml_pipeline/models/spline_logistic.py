"""Spline logistic regression: an additive model with a smooth curve for each number."""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.interpolate import BSpline

from aml_pipeline.models.dataset import Dataset
from aml_pipeline.models.logistic_regression import LogisticRegression
from aml_pipeline.models.options import FitOptions

DEGREE = 2
REACH = 3**0.5
"""Scaled ranks lie within this of 0, so even knots here are quantiles of the number."""
KNOTS = np.pad(np.linspace(-REACH, REACH, 4), DEGREE, mode="edge")


class SplineLogistic(LogisticRegression):
    def _fit(self, train: Dataset, validation: Dataset | None, options: FitOptions) -> None:
        overrides = {"C": 0.03, "tol": 1e-3, **options.overrides}
        super()._fit(train, validation, replace(options, recipe="default", overrides=overrides))

    def _design(self, matrix: np.ndarray) -> sparse.csr_array:
        """The linear model's columns, and each number's B-spline basis."""
        ranks = self.scaler.transform(matrix[:, : len(self.encoder.numeric)]).astype(np.float64)
        bases = [BSpline.design_matrix(column.clip(-REACH, REACH), KNOTS, DEGREE) for column in ranks.T]
        return sparse.hstack([super()._design(matrix), *bases], format="csr", dtype=np.float64)
