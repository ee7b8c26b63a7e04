"""The study's report: what a head of compliance asks first, then the evidence."""

import pandas as pd

from aml_pipeline.home import Home
from aml_pipeline.reports import charts
from aml_pipeline.reports.page import Page, Section
from aml_pipeline.triage.alerts import Alerts
from aml_pipeline.triage.closure import closure_in_words
from aml_pipeline.triage.exploration import add_exploration
from aml_pipeline.triage.findings import Findings
from aml_pipeline.triage.grid import Grid
from aml_pipeline.triage.naming import family_of, label_of
from aml_pipeline.triage.places import SYNTHETIC, alert_settings, outputs
from aml_pipeline.triage.reasons import topic_of
from aml_pipeline.triage.recipe import FAMILIES

SHOWN = 20


def write_report(
    home: Home, alerts: Alerts, activity: pd.DataFrame | None, findings: Findings, grid: Grid
) -> None:
    page = Page("Alert triage study", banner=SYNTHETIC if home.settings.home.synthetic else None)
    _results(page.section("How many false alerts can be closed"), findings)
    _search(page.section("The search"), findings, alert_settings(home).study.min_gain)
    _importance(page.section("What the model relies on"), findings.importance)
    _grid(page.section("The grid of simpler models"), grid)
    add_exploration(page, alerts, activity)
    page.write(outputs(home) / "study.html")


def _results(section: Section, findings: Findings) -> None:
    area = findings.roc_auc
    section.facts(
        {
            "Held-out ROC-AUC": area.estimate,
            "95% interval": f"{area.low:.3f} to {area.high:.3f}",
            "Held-out alerts": findings.held_out,
            "Alerts in the search": findings.searched,
        }
    )
    section.table(
        closure_in_words(findings.closure),
        caption="Thresholds come from the search's folds. The shares are those of the held-out alerts, with "
        "95% intervals. Where there are too few true alerts to promise a share, nothing is closed. "
        "For the scores to close below, see the view alert_validation.",
    )
    section.paragraph(
        f"The search never saw the held-out alerts. On its own {findings.folds} folds the recipe reached "
        f"{findings.search_roc_auc:.3f}, which the choosing flatters. {findings.comparison}"
    )


def _search(section: Section, findings: Findings, min_gain: float) -> None:
    recipe = findings.recipe
    section.bullets(
        [
            f"Accepted features: {'; '.join(FAMILIES[name] for name in recipe.families)}.",
            f"Accepted members: {', '.join(recipe.members)}.",
            f"A change stays if it raises the mean ROC-AUC of three repeats of five folds by {min_gain:g}, "
            "and raises it in every repeat. The first repeat that does not rise ends an experiment.",
        ]
    )
    ledger = _in_words(findings.ledger)
    section.table(ledger, {name: "+.4f" if "gain" in name else ".4f" for name in ledger.select_dtypes(float)})


def _importance(section: Section, importance: pd.Series) -> None:
    by_family = importance.groupby(lambda name: FAMILIES[family_of(name)]).sum()
    # A word is known only by its digest, so a column of notes is shown whole.
    by_feature = importance.groupby(
        lambda name: (topic_of if family_of(name) == "notes" else label_of)(name)
    ).sum()
    section.chart(
        charts.horizontal_bars(
            "Share of LightGBM's gain, by family", by_family.nlargest(SHOWN), value_format=".1%"
        )
    )
    shares = by_feature.nlargest(SHOWN).rename_axis("feature").reset_index(name="share of gain")
    section.table(shares, {"share of gain": ".1%"})


def _grid(section: Section, grid: Grid) -> None:
    section.paragraph("Each is fitted on 70% of the labelled alerts, stratified, and judged on the rest.")
    if grid.notes:
        section.bullets(grid.notes)
    aucs = grid.results.pivot_table("roc_auc", ["sampling", "variables"], "model", sort=False).reset_index()
    section.table(aucs, caption="ROC-AUC, with and without the SQL variables.")
    for threshold, rows in grid.results.groupby("threshold", sort=False):
        table = _in_words(rows.drop(columns=["threshold", "roc_auc"]))
        section.table(table, caption=f"Flagging at a probability of {threshold} or more.")
    pooled = grid.coefficients[grid.coefficients.index.map(family_of) != "notes"].drop("intercept")
    section.table(
        _in_words(pooled.nsmallest(SHOWN, "p_value").rename(label_of).reset_index(names="feature")),
        caption="The clearest logistic coefficients, for one standard deviation, pooled by Rubin's rules.",
    )


def _in_words(table: pd.DataFrame) -> pd.DataFrame:
    return table.rename(columns=lambda name: name.replace("roc_auc", "ROC-AUC").replace("_", " "))
