"""The exploratory charts of the study's report."""

import numpy as np
import pandas as pd
from scipy import stats

from aml_pipeline.reports import charts
from aml_pipeline.reports.charts import Line
from aml_pipeline.reports.page import Page, Section
from aml_pipeline.triage.alerts import Alerts
from aml_pipeline.triage.families.cells import cell_names
from aml_pipeline.triage.families.outcomes import BANDS, fit_density
from aml_pipeline.triage.members import feature_aucs
from aml_pipeline.triage.naming import label_of
from aml_pipeline.triage.recipe import HISTORY_FAMILIES

OUTCOMES = {"false alerts": False, "true alerts": True}
STRONGEST, DRAWN = 15, 3
MOST_CATEGORIES = 15
RATE = "Share of true alerts"


def add_exploration(page: Page, alerts: Alerts, activity: pd.DataFrame | None) -> None:
    section = page.section("The labelled alerts")
    true = int(alerts.label.sum())
    section.facts(
        {"Alerts": len(alerts), "True": true, "False": len(alerts) - true, RATE: f"{true / len(alerts):.1%}"}
    )
    _rate_by_month(section, alerts)
    _profiles(section, alerts)
    if activity is not None:
        section = page.section("Their histories")
        _activity(section, alerts, activity)
        _density_ratios(section, alerts)
    if numeric := alerts.columns("numbers", "flags", *HISTORY_FAMILIES):
        _single_features(page.section("Single features"), alerts.table[numeric], alerts.label)


def _rates(name: str, label: np.ndarray, group: pd.Series) -> Line:
    """The share of true alerts in each group, with Wilson's 95% interval."""
    counts = pd.Series(label, group.index).groupby(group).agg(["sum", "size"])
    low, high = zip(
        *(stats.binomtest(k, n).proportion_ci(method="wilson") for k, n in counts.to_numpy()), strict=True
    )
    return Line(name, counts.index.to_list(), counts["sum"] / counts["size"], low, high)


def _rate_by_month(section: Section, alerts: Alerts) -> None:
    month = pd.to_datetime(alerts.table["date"]).dt.strftime("%Y-%m")
    if month.nunique() < 2:
        return
    p_value = stats.chi2_contingency(pd.crosstab(month, alerts.label)).pvalue
    verdict = "is consistent with a constant" if p_value >= 0.05 else "varies by more than chance"
    line = _rates(RATE, alerts.label, month)
    chart = charts.lines(f"{RATE} by month", [line], y_format=".0%", error_bars=True)
    section.chart(chart, f"The rate {verdict} (χ² test, p = {p_value:.2g}). Bars are 95% intervals.")


def _profiles(section: Section, alerts: Alerts) -> None:
    gaps = alerts.table[alerts.columns("numbers", "flags")].isna().sum()
    if gaps.any():
        table = pd.DataFrame({"column": gaps.index.map(label_of), "missing": gaps})[gaps > 0]
        section.table(table, caption="Missing values.")
    for name in alerts.columns("categories")[:DRAWN]:
        counts = pd.crosstab(alerts.table[name], alerts.label).reindex(columns=[False, True], fill_value=0)
        commonest = counts.loc[counts.sum(axis=1).nlargest(MOST_CATEGORIES).index].set_axis(
            list(OUTCOMES), axis=1
        )
        section.chart(charts.bars(f"Alerts by {label_of(name)}", commonest, stacked=True))


def _activity(section: Section, alerts: Alerts, activity: pd.DataFrame) -> None:
    views = {
        False: ("Transactions per alert and day, without the final burst", "Days before the alert"),
        True: ("Transactions per alert in each 10 seconds of the final burst", "Seconds before the last one"),
    }
    for is_burst, rows in activity.groupby("is_burst"):
        counts = rows.pivot(index="lag", columns="label", values="transactions")
        counts = counts.reindex(columns=[False, True]).fillna(0)
        series = [
            Line(name, counts.index, counts[outcome] / (alerts.label == outcome).sum())
            for name, outcome in OUTCOMES.items()
        ]
        title, x_label = views[bool(is_burst)]
        section.chart(charts.lines(title, series, x_label=x_label))
    shares = [name for name in alerts.columns("amounts") if label_of(name).startswith("share")]
    if shares:
        means = {
            name: alerts.table.loc[alerts.label == outcome, shares].mean()
            for name, outcome in OUTCOMES.items()
        }
        mix = pd.DataFrame(means).rename(lambda name: name.partition(" (")[2][:-1])
        section.chart(charts.bars("Mean share of an alert's transactions", mix, y_format=".0%"))


def _density_ratios(section: Section, alerts: Alerts) -> None:
    state, names = fit_density(alerts), cell_names(alerts)
    middles = (np.arange(BANDS) + 0.5) / BANDS
    for incoming in (1, 0):
        cells = [cell for cell in state["cells"] if cell % 2 == incoming]
        if series := [Line(names[cell], middles, np.exp(state["log_ratios"][cell])) for cell in cells]:
            title = "Density of true alerts' amounts over that of false alerts'"
            chart = charts.lines(
                title, series, x_label="Percentile of the amount in its cell", x_format=".0%"
            )
            section.chart(chart, "Above 1, such amounts are commoner in true alerts.")


def _single_features(section: Section, features: pd.DataFrame, label: np.ndarray) -> None:
    alone = feature_aucs(features, label).dropna()
    strongest = ((alone["auc"] - 0.5).abs() / alone["standard_error"]).nlargest(STRONGEST).index
    aucs = alone.loc[strongest, "auc"].rename(label_of)
    section.chart(
        charts.horizontal_bars("ROC-AUC of each feature alone", aucs),
        "Below 0.5, it is lower in true alerts.",
    )
    section.table(aucs.rename_axis("feature").reset_index(name="ROC-AUC"))
    for name in strongest[:DRAWN]:
        values = features[name].clip(*features[name].quantile([0.005, 0.995]))
        samples = {words: values[label == outcome] for words, outcome in OUTCOMES.items()}
        section.chart(charts.histograms(f"By outcome: {label_of(name)}", samples))
    deciles = np.ceil(10 * features[strongest[:DRAWN]].rank(pct=True))
    series = [_rates(label_of(str(name)), label, decile) for name, decile in deciles.items()]
    section.chart(
        charts.lines(f"{RATE} by decile", series, x_label="Decile", y_format=".0%", error_bars=True)
    )
