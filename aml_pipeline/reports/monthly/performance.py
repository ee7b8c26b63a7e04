"""The sections on how well rows were ranked: by month, by review budget, and as probabilities."""

from typing import Any

import pandas as pd

from aml_pipeline.models.registry import FAMILIES
from aml_pipeline.reports.charts import Line, lines
from aml_pipeline.reports.monthly.evidence import SCORE_BANDS, Evidence
from aml_pipeline.reports.page import Section

_NO_POSITIVES = "No scored month has a known positive yet, so there is nothing to measure."


def by_month(section: Section, evidence: Evidence) -> None:
    months = evidence.ensemble
    if months.empty:
        section.paragraph("No row has been scored yet.")
        return
    section.paragraph(
        "Each month is scored by a model fitted only on what was known before it began. PR-AUC (average "
        "precision) is 1 where all positives come first, and about the share of positives for a random "
        "order. Restated figures use today's files and the month's own model. As-issued figures use the "
        "scores first put on record by the model in force, which nothing rewrites."
    )
    names = [_marked(evidence, row) for row in months.to_dict("records")]
    by_amount = [evidence.summaries.get(month, {}).get("amount_pr_auc") for month in months["month"]]
    if months["pr_auc"].notna().any():
        series = [
            Line("As issued", names, months["issued_pr_auc"].tolist()),
            Line("Restated", names, *(months[c].tolist() for c in ("pr_auc", "pr_auc_low", "pr_auc_high"))),
            Line("By amount alone", names, pd.Series(by_amount, dtype=float).tolist()),
        ]
        section.chart(
            evidence.chart("pr-auc", lines, "PR-AUC by month", series, y_label="PR-AUC", error_bars=True),
            "Bars are 95% intervals from resampling parties; with under ten positives they are too narrow to "
            "trust. Where nothing was restated, the restated line covers the one as issued.",
        )
    table = {
        "Month": names,
        "Rows": months["scored_rows"],
        "Labelled": months["label_coverage"],
        "Positives": months["positives"],
        "PR-AUC restated": months["pr_auc"],
        "95% interval": [
            None if pd.isna(low) else f"{low:.3f} to {high:.3f}"
            for low, high in zip(months["pr_auc_low"], months["pr_auc_high"], strict=True)
        ],
        "PR-AUC as issued": months["issued_pr_auc"],
        "Recall of the issued queue": months["issued_recall"],
        "ROC-AUC": months["roc_auc"],
    }
    section.table(pd.DataFrame(table), {"Labelled": ".1%", "Recall of the issued queue": ".0%"})
    section.paragraph(
        "* Provisional: not all of the month's labels are due. † Scored by the champion, since the month has "
        "no model of its own. A dash is a figure that does not exist, as in a month without positives."
    )
    members = evidence.metrics.pivot(index="month", columns="model", values="pr_auc")
    titles = {"ensemble": "Ensemble"} | {
        name: kind.title for name, kind in FAMILIES.items() if name in members
    }
    members = members[list(titles)].rename(columns=titles).set_axis(names)
    section.table(members.reset_index(names="Month"), caption="PR-AUC of each member alone, restated")


def pooled_budgets(evidence: Evidence) -> pd.DataFrame | None:
    """By share of each day: counts over the pooled months. None without a positive."""
    budgets = evidence.pooled("budgets")
    if budgets.empty or not budgets["positives"].sum():
        return None
    by_share = budgets.groupby("share")
    totals = by_share[["reviewed", "caught", "positives", "by_amount"]].sum()
    return totals.assign(threshold=by_share["threshold"].median())


def period(evidence: Evidence) -> str:
    months = evidence.pooled_months
    span = months[0] if len(months) == 1 else f"{months[0]} to {months[-1]}"
    provisional = evidence.ensemble.loc[evidence.ensemble["month"].isin(months), "provisional"].any()
    return f"{span} (provisional)" if provisional else span


def by_budget(section: Section, evidence: Evidence) -> None:
    totals = pooled_budgets(evidence)
    if totals is None:
        section.paragraph(_NO_POSITIVES)
        return
    section.paragraph(
        f"What reviewing the top of each day would have found among the {totals['positives'].iloc[0]:,} "
        f"known positives of {period(evidence)}, by restated scores. Recall is the share of positives "
        "found, and precision the share of reviewed rows that are known positives. Lift divides the "
        "positives found by those found when the largest amounts are reviewed instead. The threshold is "
        "the lowest score reviewed on a typical day, and each day's budget is rounded up to whole rows."
    )
    table = pd.DataFrame(
        {
            "Share of each day": totals.index,
            "Rows reviewed": totals["reviewed"],
            "Positives found": totals["caught"],
            "Recall": totals["caught"] / totals["positives"],
            "Precision": totals["caught"] / totals["reviewed"],
            "Threshold": totals["threshold"],
            "Found by amount": totals["by_amount"],
            "Lift": totals["caught"] / totals["by_amount"].where(totals["by_amount"] > 0),
        }
    )
    shares = totals.index.tolist()
    series = [
        Line("Recall", shares, table["Recall"].tolist()),
        Line("Precision", shares, table["Precision"].tolist()),
        Line("Recall by amount alone", shares, (totals["by_amount"] / totals["positives"]).tolist()),
    ]
    title, x_label = "Recall and precision against review budget", "Share of each day reviewed"
    section.chart(
        evidence.chart("budget", lines, title, series, x_label=x_label, x_format=".1%", y_format=".0%")
    )
    formats = dict.fromkeys(("Share of each day", "Recall", "Precision"), ".1%")
    section.table(
        table, formats | dict.fromkeys(("Positives found", "Found by amount"), ",.0f") | {"Lift": ".1f"}
    )
    counts = {
        "month": "Month",
        "threshold": "Threshold",
        "true_positives": "Positives flagged",
        "false_positives": "Negatives flagged",
        "false_negatives": "Positives missed",
        "true_negatives": "Negatives passed",
    }
    section.table(
        evidence.ensemble.dropna(subset="threshold")[list(counts)].rename(columns=counts),
        dict.fromkeys(list(counts.values())[2:], ",.0f"),
        "Labelled rows at each model's own threshold, the score with the best F1 on its validation rows",
    )


def calibration(section: Section, evidence: Evidence) -> None:
    bands = evidence.pooled("bands")
    if bands.empty or not bands["positives"].sum():
        section.paragraph(_NO_POSITIVES)
        return
    bands = bands.groupby("band").sum()
    section.paragraph(
        f"A score is meant as a probability: of 100 rows that score 0.1, about 10 should be positive. In "
        f"{period(evidence)} the scores of labelled rows add up to {bands['expected'].sum():,.0f} positives, "
        f"and there were {bands['positives'].sum():,}."
    )
    predicted, observed = bands["expected"] / bands["rows"], bands["positives"] / bands["rows"]
    drawn = (observed > 0) & (predicted > 0)
    series = [Line("Ensemble", predicted[drawn].tolist(), observed[drawn].tolist())]
    axes = {"x_label": "Mean score", "y_label": "Share of positives", "log_x": True, "log_y": True}
    section.chart(
        evidence.chart("calibration", lines, "Scores against outcomes", series, diagonal=True, **axes),
        "Points above the dashed line are bands whose scores are too low. Bands without a positive are not "
        "drawn.",
    )
    table = {
        "Score": [f"{SCORE_BANDS[band]} to {SCORE_BANDS[band + 1]}" for band in bands.index],
        "Labelled rows": bands["rows"],
        "Positives expected": bands["expected"],
        "Positives observed": bands["positives"],
    }
    section.table(pd.DataFrame(table), {"Positives expected": ",.1f"})


def _marked(evidence: Evidence, row: dict[Any, Any]) -> str:
    by_champion = evidence.task.inventory.facts("scores", row["month"]).get("scored_by") == "champion"
    return f"{row['month']}{'*' if row['provisional'] else ''}{'†' if by_champion else ''}"
