"""The three models of the profile paper. Each is given one completed table for each imputation."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import expit
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.tree import DecisionTreeClassifier

SEED = 123
TREES, DEPTH, LEAF = 500, 10, 15
PRUNING_STRENGTHS = np.geomspace(2e-4, 1e-2, 6)
RIDGE = 0.01
"""Only enough to give columns that are sums of others a finite coefficient."""


class Imputed(NamedTuple):
    """`train` and `test` are indexed by imputation, row and column."""

    train: np.ndarray
    label: np.ndarray
    test: np.ndarray


def rubin(estimates: np.ndarray, variances: np.ndarray) -> pd.DataFrame:
    """Pools the estimates of each imputation (a row) by Rubin's rules."""
    count = len(estimates)
    between = (1 + 1 / count) * estimates.var(axis=0, ddof=1)
    total = variances.mean(axis=0) + between
    freedom = (count - 1) / np.maximum(between / total, 1e-6) ** 2
    pooled, error = estimates.mean(axis=0), np.sqrt(total)
    return pd.DataFrame(
        {
            "coefficient": pooled,
            "standard_error": error,
            "p_value": 2 * stats.t.sf(np.abs(pooled / error), freedom),
            "variance_from_gaps": between / total,
        }
    )


def logistic_regression(data: Imputed, names: Sequence[str]) -> tuple[np.ndarray, pd.DataFrame]:
    """The test rows' probabilities, and the pooled coefficients for one standard deviation of each column."""
    centre, spread = data.train.mean(axis=(0, 1)), data.train.std(axis=(0, 1))

    def design(table: np.ndarray) -> np.ndarray:
        return np.column_stack([np.ones(len(table)), (table - centre) / np.where(spread > 1e-9, spread, 1)])

    estimates, variances = [], []
    for rows in map(design, data.train):
        model = LogisticRegression(C=1 / RIDGE, fit_intercept=False, solver="newton-cholesky")
        fitted = model.fit(rows, data.label).predict_proba(rows)[:, 1]
        information = (rows.T * (fitted * (1 - fitted))) @ rows + RIDGE * np.eye(rows.shape[1])
        estimates.append(model.coef_[0])
        variances.append(np.linalg.inv(information).diagonal())
    pooled = rubin(np.array(estimates), np.array(variances)).set_axis(["intercept", *names])
    probabilities = [expit(design(table) @ pooled["coefficient"].to_numpy()) for table in data.test]
    return np.mean(probabilities, axis=0), pooled


def pruned_tree(data: Imputed) -> np.ndarray:
    """One tree, on the mean of the imputations. Cross-validation in its training rows sets the pruning."""
    tree = DecisionTreeClassifier(criterion="entropy", max_depth=DEPTH, random_state=SEED)
    search = GridSearchCV(tree, {"ccp_alpha": PRUNING_STRENGTHS}, scoring="neg_brier_score", cv=3)
    return search.fit(data.train.mean(axis=0), data.label).predict_proba(data.test.mean(axis=0))[:, 1]


def random_forest(data: Imputed, trees: int, threads: int) -> np.ndarray:
    """Each imputation grows an equal share of the trees."""
    probabilities = []
    for number, (train, test) in enumerate(zip(data.train, data.test, strict=True)):
        forest = RandomForestClassifier(
            -(-trees // len(data.train)),
            max_depth=DEPTH,
            min_samples_leaf=LEAF,
            random_state=SEED + number,
            n_jobs=threads,
        ).fit(train, data.label)
        # Threads would add the votes in the order that they finish.
        probabilities.append(forest.set_params(n_jobs=1).predict_proba(test)[:, 1])
    return np.mean(probabilities, axis=0)
