"""The study's results as tables. Each is a CSV file under its name, and a table of the report."""

from dataclasses import asdict, dataclass
from itertools import pairwise
from typing import Any

import pandas as pd

from aml_pipeline.evaluation.metrics import confusion_matrix, pr_curve, roc_auc
from aml_pipeline.features.families import active_features
from aml_pipeline.features.inputs import PARTIES
from aml_pipeline.models.registry import FAMILIES
from aml_pipeline.study.fits import Blended, Fit
from aml_pipeline.study.holdout import Holdout
from aml_pipeline.study.judging import Judge
from aml_pipeline.study.trials import Plan, Trial

Tables = dict[str, pd.DataFrame]
ENSEMBLE = "Ensemble"
_FEATURES_COMPARED = 8


@dataclass(frozen=True)
class Findings:
    holdout: Holdout
    plan: Plan
    fits: dict[str, Fit]
    """By the trial's key."""
    blends: dict[str, Blended]
    """By recipe."""


def tables_of(findings: Findings) -> Tables:
    """A table that the home's columns do not allow is left out."""
    holdout, home = findings.holdout, findings.holdout.home
    scores = {key: fit.test for key, fit in findings.fits.items()}
    scores |= {_ensemble(recipe): blended.test for recipe, blended in findings.blends.items()}
    by_party = any(map(home.register.columns.maps, PARTIES))
    judge = Judge(holdout.test_rows, scores, by_party, home.settings.compute.seed)
    by_recipe = [_of_recipe(findings, judge, recipe) for recipe in findings.blends]
    tables = {
        "split": holdout.parts,
        **{name: pd.concat([part[name] for part in by_recipe], ignore_index=True) for name in by_recipe[0]},
        "walk_forward": _walk_forward(holdout),
        "ablation": _ablation(findings, judge),
        "bank_controls": _bank_controls(findings, judge),
        "doubtful_columns": _doubtful_columns(findings, judge),
        "missed_positives": _missed_positives(findings),
        "recipes": _recipes(findings, judge),
    }
    return {name: table for name, table in tables.items() if not table.empty}


def _ensemble(recipe: str) -> str:
    return f"{recipe}_ensemble"


def _keys(findings: Findings, recipe: str) -> dict[str, str]:
    """The key of each estimator's score, by its title."""
    return {trial.title: trial.key for trial in findings.plan.estimators[recipe]} | {
        ENSEMBLE: _ensemble(recipe)
    }


def _of_recipe(findings: Findings, judge: Judge, recipe: str) -> Tables:
    keys, blended, ensemble = _keys(findings, recipe), findings.blends[recipe], _ensemble(recipe)
    estimators, differences = [], []
    for title, key in keys.items():
        facts = findings.fits[key].facts if key != ensemble else {"fit_seconds": blended.seconds}
        cost = {name: facts.get(name) for name in ("columns", "rows", "fit_seconds")}
        estimators.append({"estimator": title, **judge.areas(key), **cost})
        if key != ensemble:
            differences.append(
                {"estimator": title, **judge.gap(key, ensemble), **judge.intervals(key, ensemble)}
            )
    intervals = [
        {"estimator": title, "pr_auc": judge.areas(key)["pr_auc"], **judge.intervals(key)}
        for title, key in keys.items()
    ]
    recalls = {title: judge.recalls(key) for title, key in keys.items()}
    curves = {title: pr_curve(judge.label, judge.scores[key]) for title, key in keys.items()}
    weights = [{"estimator": FAMILIES[name].title, "weight": w} for name, w in blended.blend.weights.items()]
    matrix = confusion_matrix(judge.label, judge.scores[ensemble], blended.blend.threshold)
    rates = {"precision": matrix.precision, "recall": matrix.recall, "f1": matrix.f1}
    tables = {
        "estimators": pd.DataFrame(estimators).astype({"columns": "Int64", "rows": "Int64"}),
        "daily_recall": _stacked(recalls).drop(columns="threshold"),
        "pr_curves": _stacked(curves),
        "blend_weights": pd.DataFrame(weights),
        "intervals": pd.DataFrame(intervals),
        "differences": pd.DataFrame(differences),
        "importance": pd.DataFrame(findings.fits[keys[FAMILIES["catboost"].title]].importance),
        "confusion": pd.DataFrame([{"threshold": blended.blend.threshold, **asdict(matrix), **rates}]),
    }
    return {name: table.assign(recipe=recipe)[["recipe", *table]] for name, table in tables.items()}


def _stacked(by_estimator: Tables) -> pd.DataFrame:
    return pd.concat(by_estimator, names=["estimator"]).reset_index("estimator")


def _walk_forward(holdout: Holdout) -> pd.DataFrame:
    path = holdout.inventory.filled("monthly_metrics").get("all")
    if path is None:
        return pd.DataFrame()
    judged = pd.read_parquet(path).set_index("month").sort_index()
    months = judged.loc[judged["model"] == "ensemble", ["scored_rows", "positives", "provisional"]]
    figures = pd.DataFrame(
        {
            f"{model}_{area}": judged.loc[judged["model"] == model, area]
            for area in ("pr_auc", "roc_auc")
            for model in ("catboost", "ensemble")
            if (judged["model"] == model).any()
        },
        dtype=float,
    )
    summary = pd.DataFrame({"mean": figures.mean(), "standard deviation": figures.std()}).T
    return pd.concat([months.convert_dtypes().join(figures), summary]).reset_index(names="month")


def _compared(findings: Findings, judge: Judge, trial: Trial, baseline: Trial | None) -> dict[str, Any]:
    gap = judge.gap(trial.key, baseline.key) if baseline else {}
    return {"columns": findings.fits[trial.key].facts["columns"], **judge.areas(trial.key), **gap}


def _ablation(findings: Findings, judge: Judge) -> pd.DataFrame:
    steps = findings.plan.ablation
    pairs = [(None, steps[0]), *pairwise(steps)]
    return pd.DataFrame(
        [{"inputs": trial.title, **_compared(findings, judge, trial, before)} for before, trial in pairs]
    )


def _bank_controls(findings: Findings, judge: Judge) -> pd.DataFrame:
    rows = []
    for context, trials in findings.plan.controls.items():
        embeddings = next(trial for trial in trials if trial.vectors == "whole")
        for trial in trials:
            figures = _compared(findings, judge, trial, None if trial is embeddings else embeddings)
            rows.append({"beside": context, "banks_as": trial.title, **figures})
    return pd.DataFrame(rows)


def _doubtful_columns(findings: Findings, judge: Judge) -> pd.DataFrame:
    rows = []
    for doubt in findings.plan.doubts:
        own, switched = findings.plan.reference.key, doubt.switched.key
        having, lacking = (own, switched) if doubt.in_use else (switched, own)
        areas = {
            "pr_auc_without": judge.areas(lacking)["pr_auc"],
            "pr_auc_with": judge.areas(having)["pr_auc"],
        }
        rows.append({"input": doubt.name, "in_use": doubt.in_use, **areas, **judge.gap(having, lacking)})
    return pd.DataFrame(rows)


def _missed_positives(findings: Findings) -> pd.DataFrame:
    """What the paper compares, and then the numeric features that best tell missed from caught."""
    holdout, register = findings.holdout, findings.holdout.home.register
    blended, is_positive = findings.blends[register.recipe], holdout.test_rows["label"].fillna(False)
    rows = holdout.test_rows[is_positive]
    caught = blended.test[rows.index] >= blended.blend.threshold
    if caught.all() or not caught.any():
        return pd.DataFrame()

    def compare(meaning: str, values: pd.Series, statistic: str) -> dict[str, Any]:
        known = values.notna().to_numpy()
        return {
            "column": values.name,
            "meaning": meaning,
            "statistic": statistic,
            "caught": values[caught].dropna().agg(statistic),
            "missed": values[~caught].dropna().agg(statistic),
            "missed_is_higher": roc_auc(~caught[known], values[known]),
        }

    facts = [
        ("amount", ("amount",), "The amount.", "median"),
        ("delay_hours", ("reported_at",), "Hours from the operation to its report.", "median"),
        ("cross_bank", ("sender_bank", "recipient_bank"), "Between two banks.", "mean"),
        ("cross_country", ("sender_country", "recipient_country"), "Across a border.", "mean"),
    ]
    fixed = [
        compare(text, rows[name], how) for name, roles, text, how in facts if register.columns.maps(*roles)
    ]
    features, shown = holdout.rows(register).test[is_positive], {"log_amount", *(name for name, *_ in facts)}
    others = [
        compare(feature.description, features[feature.name], "median")
        for feature in active_features(register)
        # One that most positives lack would be judged on a handful.
        if not feature.categorical
        and feature.name not in shown
        and features[feature.name].notna().mean() > 0.5
    ]
    others = [row for row in others if row["missed_is_higher"] is not None]
    others.sort(key=lambda row: -abs(row["missed_is_higher"] - 0.5))
    # One from each topic, or the list would be one aggregate over several windows.
    topics = {feature.name: feature.topic for feature in active_features(register)}
    leads: dict[str, dict[str, Any]] = {}
    for row in others:
        leads.setdefault(topics[row["column"]], row)
    return pd.DataFrame([*fixed, *list(leads.values())[:_FEATURES_COMPARED]])


def _recipes(findings: Findings, judge: Judge) -> pd.DataFrame:
    if len(findings.blends) == 1:
        return pd.DataFrame()
    default, paper = _keys(findings, "default"), _keys(findings, "paper")
    return pd.DataFrame(
        {
            "estimator": title,
            "pr_auc_paper": judge.areas(paper[title])["pr_auc"],
            "pr_auc_default": judge.areas(default[title])["pr_auc"],
            **judge.gap(default[title], paper[title]),
        }
        for title in default
    )
