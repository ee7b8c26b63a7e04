"""The sections on the model itself: its blend, what it leans on, its graph, and who put it in force."""

import pandas as pd

from aml_pipeline.features.families import active_families
from aml_pipeline.graph.embedding import column_families
from aml_pipeline.models.registry import FAMILIES
from aml_pipeline.register.pins import all_pins
from aml_pipeline.reports.charts import bars, horizontal_bars, network
from aml_pipeline.reports.monthly.evidence import EXPLAINED_POSITIVES, Evidence
from aml_pipeline.reports.page import Section

DRAWN_BANKS = 16


def inside(section: Section, evidence: Evidence) -> None:
    inventory, month = evidence.task.inventory, evidence.model_month
    if month is None:
        section.paragraph("There is no model yet.")
        return
    weights = {
        fitted: {
            kind.title: facts[f"weight_{name}"]
            for name, kind in FAMILIES.items()
            if f"weight_{name}" in facts
        }
        for fitted in sorted({month, *evidence.months})
        if "version" in (facts := inventory.facts("ensemble", fitted))
    }
    table = pd.DataFrame(weights).T
    section.chart(
        evidence.chart("weights", bars, "Weight of each member", table, stacked=True, y_format=".0%"),
        "Each month's weights are fitted on validation rows. With few positives they vary from month to "
        "month.",
    )
    if importance := evidence.importance(month):
        title = f"What version {inventory.facts('ensemble', month)['version']} leans on, by feature family"
        section.chart(
            evidence.chart(
                "importance",
                horizontal_bars,
                title,
                pd.Series(importance),
                x_label="Mean fall in log-odds",
                value_format=".2f",
            ),
            f"How far the ensemble's score falls for its newest training positives ({EXPLAINED_POSITIVES} "
            "at most) when one family is set to typical values. A fall of 0.7 halves the odds. It shows "
            "what the model uses, and not what a model fitted without the family would lose.",
        )
    register = evidence.task.register
    families = [
        (family.name, len(family.features(register)), family.description)
        for family in active_families(register)
    ]
    if month in inventory.filled("interbank_graph"):
        families.append(
            ("bank_embeddings", len(column_families()), "Each bank's place in the interbank graph.")
        )
    section.table(pd.DataFrame(families, columns=["Family", "Features", "What it holds"]))


def interbank_graph(section: Section, evidence: Evidence, *, named: bool) -> None:
    inventory = evidence.task.inventory
    path = inventory.filled("interbank_graph").get(evidence.model_month or "")
    if path is None:
        section.paragraph(
            "The model has no interbank graph: that takes the sender's and the recipient's bank."
        )
        return
    edges = pd.read_parquet(path, columns=["source", "target", "weight"])
    between = edges[edges["source"] != edges["target"]]
    strength = between.melt("weight", value_name="bank").groupby("bank")["weight"].sum()
    busiest = strength.nlargest(DRAWN_BANKS).index
    before = inventory.facts("interbank_graph", evidence.model_month)["before"][:10]
    section.paragraph(
        "The model places each bank by whom it pays (Node2Vec, the family bank_embeddings). Its graph has "
        f"{pd.concat([edges['source'], edges['target']]).nunique():,} banks and {len(edges):,} directed "
        f"links, from {edges['weight'].sum():,} transactions in the year before {before}."
    )
    labels = {bank: f"Bank {number}" for number, bank in enumerate(busiest, 1)}
    drawn = between[between["source"].isin(busiest) & between["target"].isin(busiest)]
    if len(drawn):
        drawn = drawn.assign(source=drawn["source"].map(labels), target=drawn["target"].map(labels))
        section.chart(
            evidence.chart(
                "graph", network, "The busiest banks and their heaviest links", drawn, top=DRAWN_BANKS
            ),
            "Arrows run from the paying bank, and are wider for more transactions. Being busy is no sign "
            "of risk.",
        )
    if named and labels:
        key = {
            "In the picture": labels.values(),
            "Name": labels,
            "Transactions with other banks": strength[busiest],
        }
        section.table(pd.DataFrame({name: list(values) for name, values in key.items()}))


def promotion(section: Section, evidence: Evidence, *, named: bool) -> None:
    task = evidence.task
    rule = (
        "It goes into force only when a person approves it with aml promote."
        if task.register.promotion == "manual"
        else (
            "It takes over unless the 95% interval of its gain in PR-AUC lies wholly below zero, or a "
            "version is pinned."
        )
    )
    section.paragraph(
        "Each month's new model, the challenger, is compared with the incumbent on rows that neither was "
        f"fitted on. {rule}"
    )
    decisions = []
    for month in evidence.months:
        facts = task.inventory.facts("model_in_force", month)
        versions = [
            facts[role] and f"version {facts[role]}" for role in ("challenger", "incumbent", "version")
        ]
        decisions.append(
            [month, *versions, facts["decision"], facts["checks"]["challenger_holds_up"]["message"]]
        )
    columns = ["Month", "Challenger", "Incumbent", "In force", "Decision", "Comparison"]
    section.table(pd.DataFrame(decisions, columns=columns))
    pins = [
        {
            "When": pin.at,
            "From": pin.from_month,
            "Choice": f"version {pin.version}" if pin.version else "pin lifted",
        }
        | ({"By": pin.by, "Reason": pin.reason} if named else {})
        for pin in all_pins(task.home)
    ]
    if pins:
        section.table(pd.DataFrame(pins), caption="Decisions by people")
    else:
        section.paragraph("Nobody has pinned a version.")
