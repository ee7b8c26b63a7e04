"""The sections on the running system: its checks, and the data and settings that it used."""

import json
from collections.abc import Iterator, Mapping

import pandas as pd

from aml_pipeline.reports.charts import heat_map
from aml_pipeline.reports.monthly.evidence import Evidence
from aml_pipeline.reports.page import Section

LISTED_FILES = 15
_COUNTS = ["read", "accepted", "duplicates", "rejected", "corrections"]


def newest_checks(evidence: Evidence) -> dict[str, dict]:
    """The verdicts on the newest month, and on calibration."""
    inventory = evidence.task.inventory
    watched = [("model_in_force", month) for month in evidence.months[-1:]]
    watched += [("monitoring", month) for month in evidence.months[-1:]]
    return {
        name: check
        for table, month in (*watched, ("monthly_metrics", None))
        for name, check in inventory.facts(table, month).get("checks", {}).items()
    }


def monitoring(section: Section, evidence: Evidence) -> None:
    figures = evidence.monitoring
    section.paragraph("These checks warn, and never hold back a queue. Limits are wider where rows are few.")
    checks = [(name, _result(check), check["message"]) for name, check in newest_checks(evidence).items()]
    if checks:
        table = pd.DataFrame(checks, columns=["Check", "Result", "Finding"])
        section.table(table, caption=f"Checks in {evidence.months[-1]}")
    drift = figures[(figures["check"] == "feature_drift") & figures["limit"].notna()]
    if len(drift):
        table = drift.assign(used=drift["value"] / drift["limit"]).pivot(
            index="subject", columns="month", values="used"
        )
        title = "Drift by feature family, as a share of its limit"
        section.chart(
            evidence.chart("drift", heat_map, title, table, value_format=".0%", darkest=1),
            "The population stability index against the model's newest training rows. Over 100% fails. "
            "A dash is a month with too few rows or days to judge.",
        )
    earlier = figures[~figures["passed"].astype(bool) & ~figures["month"].isin(evidence.months[-1:])]
    if len(earlier):
        table = earlier[["month", "check", "message"]].set_axis(["Month", "Check", "Finding"], axis=1)
        section.table(table, caption="Failed in earlier months")
    elif len(evidence.months) > 1:
        section.paragraph("No check on rows, features or scores failed in the earlier months of this report.")


def data(section: Section, evidence: Evidence, *, named: bool) -> None:
    inventory = evidence.task.inventory
    files = pd.DataFrame(inventory.ledger.files)
    if not named:
        files["name"] = [f"File {number}" for number in range(1, len(files) + 1)]
    taken = files[files["status"] == "accepted"].groupby("kind")
    totals = taken[_COUNTS].sum()
    totals.insert(0, "files", taken.size())
    section.paragraph(
        "Every row that is read is accepted, a duplicate or rejected. Corrections are the accepted rows that "
        "replaced an earlier delivery."
    )
    section.table(totals.reset_index().rename(columns=str.capitalize), caption="All accepted files")
    listed = files[(files.index >= len(files) - LISTED_FILES) | (files["status"] != "accepted")]
    listed = listed[["name", "status", *_COUNTS]].assign(digest=listed["content_hash"].str[:12])
    caption = (
        "Each file" if len(listed) == len(files) else f"The newest {LISTED_FILES} files, and any not accepted"
    )
    section.table(listed.rename(columns=str.capitalize), caption=caption)
    training = [
        {
            "Model": f"version {inventory.facts('ensemble', month)['version']}",
            "For": month,
            "Rows before": facts["due_before"][:10],
            "Positives": facts["positives"],
            "Negatives": facts["negatives"],
            "Negatives sampled": facts["sampling_rate"],
            "Validation from": facts["validation_start"][:10],
            "Validation positives": facts["validation_positives"],
        }
        for month in evidence.months
        if "version" in inventory.facts("ensemble", month)
        and "positives" in (facts := inventory.facts("training_set", month))
    ]
    if training:
        section.table(pd.DataFrame(training), {"Negatives sampled": ".1%"}, "What each model learnt from")


def settings(section: Section, evidence: Evidence) -> None:
    home = evidence.task.home
    # Paths may hold people's names, and placeholders may be identifiers.
    private = {"inbox": True, "outcomes": {"inbox"}, "graph": {"python"}, "columns": {"placeholders"}}
    tables: dict[str, Mapping[str, object]] = {
        "home": {"time_zone": home.settings.home.time_zone},
        "compute": {"seed": home.settings.compute.seed},
        "models": home.settings.models.model_dump(mode="json"),
        "register": home.register.model_dump(mode="json", exclude=private),  # type: ignore[arg-type]
    }
    rows = [row for name, table in tables.items() for row in _tables(name, table)]
    section.paragraph(
        "As they stand now, defaults included. Each model's MLflow run has those it was fitted with."
    )
    section.table(pd.DataFrame(rows, columns=["Table of aml.toml", "Settings"]))


def _tables(name: str, table: Mapping[str, object]) -> Iterator[tuple[str, str]]:
    plain = [
        f"{key}\u00a0=\u00a0{json.dumps(value, ensure_ascii=False)}"
        for key, value in table.items()
        if not isinstance(value, dict) and value not in (None, [])
    ]
    if plain:
        yield name, "; ".join(plain)
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _tables(f"{name}.{key}", value)


def _result(check: Mapping[str, object]) -> str:
    if not check["passed"]:
        return "FAILED"
    return (
        "not judged"
        if str(check["message"]).startswith(("Not judged", "inconclusive", "There is no"))
        else "passed"
    )
