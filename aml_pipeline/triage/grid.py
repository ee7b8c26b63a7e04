"""The profile paper's grid: three models, three kinds of sampling, with and without the SQL variables."""

from dataclasses import asdict, dataclass, replace

import numpy as np
import pandas as pd

from aml_pipeline.evaluation.metrics import confusion_matrix, roc_auc
from aml_pipeline.models.options import FitOptions
from aml_pipeline.triage import grid_models
from aml_pipeline.triage.alerts import Alerts
from aml_pipeline.triage.families.imputation import fit_imputer, impute
from aml_pipeline.triage.features import apply_family, fit_family, side_by_side
from aml_pipeline.triage.folds import hold_out
from aml_pipeline.triage.grid_models import SEED, TREES, Imputed
from aml_pipeline.triage.naming import family_of, label_of
from aml_pipeline.triage.oversampling import synthesise, why_no_ctgan

TEST_SHARE = 0.3
THRESHOLDS = (0.5, 0.115)
HISTORY_INPUTS = ("number of transactions", "mean amount")
"""The paper has no history. Where there is one, the grid takes these from each of its cells."""


@dataclass(frozen=True, eq=False)
class Grid:
    results: pd.DataFrame
    """A row for each model, sampling, use of the variables and threshold."""
    coefficients: pd.DataFrame
    """Those of the logistic regression without sampling or variables, pooled over the imputations."""
    notes: list[str]


def run_grid(alerts: Alerts, options: FitOptions, ctgan_epochs: int) -> Grid:
    train, test = map(alerts.take, hold_out(alerts.table, "stratified", TEST_SHARE, SEED))
    data, names = _encode(train, test)
    samples, notes = _samples(data, ctgan_epochs)
    plain = np.array([family_of(name) != "variables" for name in names])
    uses = {False: plain, True: np.ones_like(plain)} if alerts.variables else {False: plain}
    if not alerts.variables:
        notes.append("The grid has no rows with SQL variables: [alerts.variables] defines none.")
    rows, coefficients = [], []
    for sampling, sample in samples.items():
        for with_variables, kept in uses.items():
            chosen = Imputed(sample.train[..., kept], sample.label, sample.test[..., kept])
            linear, pooled = grid_models.logistic_regression(chosen, np.array(names)[kept].tolist())
            coefficients.append(pooled)
            scores = {
                "logistic regression": linear,
                "decision tree": grid_models.pruned_tree(chosen),
                "random forest": grid_models.random_forest(
                    chosen, options.settings.rounds or TREES, options.threads
                ),
            }
            for model, score in scores.items():
                key = {"model": model, "sampling": sampling, "variables": with_variables}
                rows += [key | _figures(test.label, score, threshold) for threshold in THRESHOLDS]
    return Grid(pd.DataFrame(rows), coefficients[0], notes)


def _encode(train: Alerts, test: Alerts) -> tuple[Imputed, list[str]]:
    """Imputes, encodes and engineers, each fitted on the training rows alone."""
    numeric = train.columns("numbers", "flags")
    numeric += [name for name in train.columns("amounts") if label_of(name).startswith(HISTORY_INPUTS)]
    numbers = [part.table[numeric].to_numpy(dtype=float) for part in (train, test)]
    imputer = fit_imputer(numbers[0])

    def encoded(family: str, own: Alerts, others: Alerts) -> tuple[pd.DataFrame, pd.DataFrame]:
        state, features = fit_family(family, own)
        return features, apply_family(family, state, others)

    def completed(part: Alerts, values: np.ndarray) -> Alerts:
        return replace(part, table=part.table.assign(**dict(zip(numeric, values.T, strict=True))))

    shared = [encoded(family, train, test) for family in ("categories", "notes")]
    tables = []
    for own_values, other_values in zip(*(impute(imputer, values) for values in numbers), strict=True):
        own, others = completed(train, own_values), completed(test, other_values)
        pairs = [(own.table[numeric], others.table[numeric]), *shared, encoded("variables", own, others)]
        # The first alert in an order has no difference from the one before.
        tables.append([side_by_side(side).fillna(0) for side in zip(*pairs, strict=True)])
    stacked = (
        np.array([table.to_numpy(dtype=float) for table in side]) for side in zip(*tables, strict=True)
    )
    return Imputed(next(stacked), train.label, next(stacked)), list(tables[0][0].columns)


def _samples(data: Imputed, ctgan_epochs: int) -> tuple[dict[str, Imputed], list[str]]:
    """The training rows as they are, and with the classes made equal in either way."""
    rarer, commoner = sorted((np.flatnonzero(data.label), np.flatnonzero(~data.label)), key=len)
    kept = np.sort([*rarer, *np.random.default_rng(SEED).choice(commoner, len(rarer), replace=False)])
    samples = {"none": data, "undersampling": Imputed(data.train[:, kept], data.label[kept], data.test)}
    if reason := why_no_ctgan(ctgan_epochs, len(rarer)):
        return samples, [f"The grid has no CTGAN rows: {reason}."]
    count = max(len(commoner) - len(rarer), 1)
    made = synthesise(data.train[:, rarer].mean(axis=0), count, ctgan_epochs, SEED)
    train = np.array([np.concatenate([table, made]) for table in data.train])
    label = np.concatenate([data.label, np.full(count, data.label[rarer[0]])])
    return samples | {"CTGAN": Imputed(train, label, data.test)}, []


def _figures(label: np.ndarray, score: np.ndarray, threshold: float) -> dict[str, object]:
    matrix = confusion_matrix(label, score, threshold)
    rates = {"precision": matrix.precision, "recall": matrix.recall, "f1": matrix.f1}
    return {"roc_auc": roc_auc(label, score), "threshold": threshold, **rates, **asdict(matrix)}
