"""Decides which model is in force in a month: the challenger, the incumbent, or a person's pin."""

from typing import Any

from aml_pipeline.evaluation.bootstrap import paired_difference
from aml_pipeline.months import shift
from aml_pipeline.planning.step import verdict
from aml_pipeline.planning.task import Result, Task
from aml_pipeline.register.model import RegisterModel
from aml_pipeline.register.pins import pin_for
from aml_pipeline.register.versions import REGISTERED_MODEL, Version, find_version
from aml_pipeline.store.sql import render
from aml_pipeline.tracking.tracker import Tracker

FEWEST_POSITIVES = 10
"""Below this, a bootstrap interval of PR-AUC is too unsteady to act on."""


def model_in_force(task: Task) -> Result:
    challenger = task.facts("ensemble").get("version")
    incumbent = task.inventory.facts("model_in_force", shift(task.month, -1)).get("version")
    comparison = _compare(task, find_version(task.home, incumbent)) if challenger and incumbent else {}
    version, decision = _decide(task, challenger, incumbent, comparison.get("finding"))
    tracker = Tracker(task.home)
    if challenger:
        tracker.tag_version(REGISTERED_MODEL, challenger, {"decision": decision, **comparison})
    later = (month for month in task.inventory.calendar if month > task.month)
    if not any(task.inventory.content("model_in_force", month) for month in later):
        tracker.set_alias(REGISTERED_MODEL, "champion", version)
    summary = _summary(comparison) if comparison else "There is no pair of models to compare."
    facts = {"version": version, "challenger": challenger, "incumbent": incumbent, "decision": decision}
    return Result(
        render("register/model_in_force", month=task.month, comparison=summary, **facts),
        facts
        | comparison
        | {"checks": {"challenger_holds_up": verdict(comparison.get("finding") != "worse", summary)}},
    )


def _decide(
    task: Task, challenger: int | None, incumbent: int | None, finding: str | None
) -> tuple[int | None, str]:
    if pin := pin_for(task.home, task.month):
        return pin.version, "pinned"
    if challenger is None:
        return incumbent, "no challenger yet"
    if task.register.promotion == "manual":
        return incumbent, "awaiting approval"
    return (incumbent, "incumbent kept") if finding == "worse" else (challenger, "promoted")


def _compare(task: Task, incumbent: Version) -> dict[str, Any]:
    """The challenger before its refit against the incumbent, on rows that neither was fitted on."""
    task.bind("ensemble", "training_set")
    rows = task.frame(render("register/unseen_validation", since=incumbent.fitted_on_rows_before))
    positives = int(rows["label"].sum())
    inconclusive = {"finding": "inconclusive", "compared_positives": positives}
    if positives < FEWEST_POSITIVES or not set(incumbent.inputs) <= set(rows):
        return inconclusive
    theirs = RegisterModel.of(task.home, incumbent).score(rows)["score"].to_numpy()
    gap = paired_difference(
        rows["label"].to_numpy(),
        rows["challenger_score"].to_numpy(),
        theirs,
        weight=rows["weight"].to_numpy(),
        groups=rows["party"].to_numpy(),
        seed=task.home.settings.compute.seed,
    )
    if gap is None:
        return inconclusive
    return {
        "finding": "worse" if gap.high < 0 else "better" if gap.low > 0 else "no worse",
        "compared_positives": positives,
        "pr_auc_gain": gap.estimate,
        "pr_auc_gain_low": gap.low,
        "pr_auc_gain_high": gap.high,
    }


def _summary(comparison: dict[str, Any]) -> str:
    positives = f"{comparison['compared_positives']} positives that neither was fitted on"
    if comparison["finding"] == "inconclusive":
        return f"inconclusive: {positives}; it takes {FEWEST_POSITIVES}, and the incumbent's inputs."
    return (
        f"{comparison['finding']}: PR-AUC {comparison['pr_auc_gain']:+.3f} against the incumbent "
        f"(95% interval {comparison['pr_auc_gain_low']:+.3f} to {comparison['pr_auc_gain_high']:+.3f}), "
        f"on {positives}."
    )
