"""Measures alert triage on public data.

Usage: python benchmarks/alerts_quality.py DATA_FOLDER [profiles] [histories] [shuffled] [grid]

The folder holds alert-profiles.csv, amlgentex-alerts.csv and amlgentex-history.parquet.
"""

import argparse
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import tomlkit

from aml_pipeline.config.alerts import AlertStudySettings
from aml_pipeline.evaluation.metrics import roc_auc
from aml_pipeline.home import Home
from aml_pipeline.models.options import FitOptions
from aml_pipeline.planning.execution import materialise
from aml_pipeline.planning.inventory import Inventory
from aml_pipeline.planning.task import Orchestration
from aml_pipeline.store.engine import connect
from aml_pipeline.triage.alerts import Alerts
from aml_pipeline.triage.closure import closure_on_held_out
from aml_pipeline.triage.findings import search_and_measure
from aml_pipeline.triage.folds import hold_out
from aml_pipeline.triage.grid import run_grid
from aml_pipeline.triage.loading import load_alerts
from aml_pipeline.triage.model import TriageModel
from aml_pipeline.triage.recipe import DEFAULT, FAMILIES, Recipe
from aml_pipeline.triage.steps import alert_steps
from aml_pipeline.triage.validation import SCORING_REPEATS, CrossValidation

EXAMPLES = Path(__file__).parents[1] / "examples"
TABLE_11 = pd.DataFrame(
    {
        "logistic regression": [0.906, 0.915, 0.915, 0.901],
        "decision tree": [0.913, 0.920, 0.929, 0.904],
        "random forest": [0.945, 0.946, 0.951, 0.935],
    },
    pd.MultiIndex.from_product([["undersampling", "CTGAN"], [False, True]], names=["sampling", "variables"]),
)


def labelled(data: Path, example: str) -> Alerts:
    """The alerts as the product reads them under the example's settings."""
    settings = tomlkit.loads((EXAMPLES / f"{example}.toml").read_text(encoding="utf-8"))
    for key in {"table", "history"} & set(settings["alerts"]):
        settings["alerts"][key] = str(data.absolute() / settings["alerts"][key])
    with TemporaryDirectory() as folder:
        (Path(folder) / "aml.toml").write_text(tomlkit.dumps(settings), encoding="utf-8")
        home = Home.open(folder)
        for step in alert_steps(home):
            if step.name == "alert_model":
                break
            materialise(home, step, None, connect(home), Orchestration())
        inventory = Inventory(home)
        return load_alerts(
            inventory, connect(home), pd.read_parquet(inventory.path("labelled_alerts")), FAMILIES
        )


def profiles(data: Path, options: FitOptions) -> bool:
    alerts, rows = labelled(data, "alert-profiles"), []
    recipe = DEFAULT.within(alerts.families)
    for seed in range(5):
        train, test = map(alerts.take, hold_out(alerts.table, "stratified", 0.3, seed))
        validation = CrossValidation(train, "stratified", options)
        score = TriageModel.fit(train, recipe, validation.blend(recipe), options).score(test)
        in_hindsight = np.quantile(score[test.label], 0.01, method="lower")
        in_advance = closure_on_held_out(validation.out_of_fold(recipe), test.label, score).iloc[-1]
        rows.append(
            {
                "ROC-AUC": roc_auc(test.label, score),
                "closed at 99% recall": (score[~test.label] < in_hindsight).mean(),
                "closed at the training threshold": in_advance["closed"],
                "recall there": in_advance["recall"],
                "mean score": score.mean(),
                "true share": test.label.mean(),
            }
        )
    results = pd.DataFrame(rows)
    results.loc["mean"] = means = results.mean()
    print(results.round(4).to_string())
    return bool(means["ROC-AUC"] >= 0.948 and means["closed at 99% recall"] >= 0.82)


def histories(data: Path, options: FitOptions) -> bool:
    alerts = labelled(data, "alert-histories")
    validation = CrossValidation(alerts, "stratified", options)
    recipes = {"amount statistics": Recipe(("amounts",)), "default": DEFAULT.within(alerts.families)}
    aucs = pd.DataFrame(
        {
            name: [validation.out_of_fold(r, seed).auc for seed in SCORING_REPEATS]
            for name, r in recipes.items()
        },
        SCORING_REPEATS,
    )
    aucs.loc["mean"] = aucs.mean()
    print(aucs.round(4).to_string())
    return bool(aucs.at["mean", "default"] >= 0.88)


def shuffled(data: Path, options: FitOptions) -> bool:
    alerts = labelled(data, "alert-histories")
    noise = replace(
        alerts, table=alerts.table.assign(label=np.random.default_rng(0).permutation(alerts.label))
    )
    found = search_and_measure(noise, "stratified", AlertStudySettings(), options)
    print(f"{len(found.ledger)} experiments, {found.ledger['accepted'].sum() - 1} changes accepted")
    print(f"On the search's own folds: {found.search_roc_auc:.3f}. Reported: {found.roc_auc}")
    return found.roc_auc.low <= 0.5 <= found.roc_auc.high


def grid(data: Path, options: FitOptions) -> bool:
    found = run_grid(labelled(data, "alert-profiles"), options, AlertStudySettings().ctgan_epochs)
    aucs = found.results.pivot_table("roc_auc", ["sampling", "variables"], "model", sort=False)
    print(pd.concat({"measured": aucs, "published": TABLE_11}, axis=1).round(3).to_string())
    print(found.results.round(3).to_string(index=False), *found.notes, sep="\n")
    return not found.notes


def main() -> None:
    measures = {measure.__name__: measure for measure in (profiles, histories, shuffled, grid)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("measures", nargs="*", default=list(measures))
    parser.add_argument("--threads", type=int, default=1)
    arguments = parser.parse_args()
    missed = []
    for name in arguments.measures:
        print(f"\n{name}", flush=True)
        if not measures[name](arguments.data, FitOptions(threads=arguments.threads)):
            missed.append(name)
    raise SystemExit(f"Short of the mark: {', '.join(missed)}" if missed else 0)


if __name__ == "__main__":
    main()
