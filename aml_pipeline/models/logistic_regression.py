"""Logistic regression, a baseline."""

import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn import linear_model
from threadpoolctl import threadpool_limits

from aml_pipeline.models.base import Model
from aml_pipeline.models.dataset import Dataset
from aml_pipeline.models.options import FitOptions
from aml_pipeline.models.scaling import Scaler
from aml_pipeline.store.files import write_json


class LogisticRegression(Model):
    departures = ("Numbers are standardised and capped at 10 deviations, and categories are one-hot.",)

    def _fit(self, train: Dataset, validation: Dataset | None, options: FitOptions) -> None:
        matrix = self.encoder.matrix(train.features)
        numbers = matrix[:, : len(self.encoder.numeric)]
        self.scaler = (
            Scaler.standard(numbers) if options.as_published else Scaler.by_rank(numbers, train.label)
        )
        parameters = {
            "max_iter": 1000,
            "random_state": options.seed,
            **({"class_weight": {0: 1, 1: train.imbalance}} if options.as_published else {"C": 0.1}),
            **options.overrides,
        }
        with threadpool_limits(options.threads):
            fit = linear_model.LogisticRegression(**parameters).fit(
                self._design(matrix), train.label.astype(int)
            )
        self.coefficients, self.intercept = fit.coef_[0], float(fit.intercept_[0])
        self.rounds = int(fit.n_iter_[0])

    def _design(self, matrix: np.ndarray) -> sparse.csr_array:
        """Scaled numbers, a flag for each missing one, and one-hot categories."""
        numbers, codes = np.hsplit(matrix, [len(self.encoder.numeric)])
        blocks = [sparse.csr_array(self.scaler.transform(numbers)), sparse.csr_array(np.isnan(numbers))]
        for column, size in zip(codes.T, self.encoder.cardinalities, strict=True):
            blocks.append(sparse.eye_array(size, format="csr")[column.astype(int)])
        return sparse.hstack(blocks, format="csr", dtype=np.float64)

    def _margin(self, matrix: np.ndarray) -> np.ndarray:
        return self._design(matrix) @ self.coefficients + self.intercept

    def _save(self, folder: Path) -> None:
        state = {"coefficients": self.coefficients.tolist(), "intercept": self.intercept}
        write_json(folder / "linear.json", state | {"scaler": asdict(self.scaler)})

    def _load(self, folder: Path) -> None:
        state = json.loads((folder / "linear.json").read_text(encoding="utf-8"))
        self.coefficients, self.intercept = np.array(state["coefficients"]), state["intercept"]
        self.scaler = Scaler(**state["scaler"])
