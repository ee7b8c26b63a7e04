"""The summary, and the model card: what is predicted, what was left out, and the limits."""

from collections.abc import Iterator

from aml_pipeline.config.register import RegisterSettings
from aml_pipeline.features.families import left_out
from aml_pipeline.features.inputs import doubted
from aml_pipeline.register.reporting_steps import learns_from_reviewed_rows
from aml_pipeline.reports.monthly.evidence import Evidence
from aml_pipeline.reports.monthly.operations import newest_checks
from aml_pipeline.reports.monthly.performance import period, pooled_budgets
from aml_pipeline.reports.page import Section

HEADLINE_BUDGET = 0.05
STEADY_POSITIVES = 50


def summary(section: Section, evidence: Evidence) -> None:
    inventory = evidence.task.inventory
    decision = inventory.facts("model_in_force", evidence.months[-1]) if evidence.months else {}
    failed = [name for name, check in newest_checks(evidence).items() if not check["passed"]]
    facts: dict[str, object] = {
        "Model in force": f"version {decision['version']}" if decision.get("version") else "none"
    }
    if (totals := pooled_budgets(evidence)) is not None:
        top = totals.loc[HEADLINE_BUDGET]
        facts |= {
            f"Found in the top {HEADLINE_BUDGET:.0%}": f"{top['caught'] / top['positives']:.0%}",
            "Found by amount alone": f"{top['by_amount'] / top['positives']:.0%}",
        }
        finding = (
            f"In {period(evidence)}, reviewing the top {HEADLINE_BUDGET:.0%} of each day "
            f"({top['reviewed']:,.0f} rows) would have found {top['caught']:,.0f} of "
            f"{top['positives']:,.0f} known positives. Reviewing as many of the largest amounts would have "
            f"found {top['by_amount']:,.0f}."
        )
    else:
        finding = "No scored month has a known positive yet, so the quality of the ranking is not known."
    section.facts(facts | {"Failed checks": len(failed)}).paragraph(finding)
    if not decision.get("version"):
        section.paragraph("No model is in force, so no queue is issued. Approve a version with aml promote.")
    elif decision["decision"] != "promoted":
        section.paragraph(f"The promotion decision of {evidence.months[-1]} is: {decision['decision']}.")
    if failed:
        section.paragraph(f"Needs attention: {', '.join(failed)}. The findings are under Monitoring.")


def model_card(section: Section, evidence: Evidence) -> None:
    register = evidence.task.register
    section.paragraph(" ".join(what_is_predicted(register)))
    queue = register.queue
    size = f"{queue.per_day:,} rows" if queue.per_day else f"{100 * queue.share:g}%"
    section.paragraph(
        f"It is for ordering analysts' work: the top {size} of each day are queued. A score is no finding "
        "against a person or a bank, and a low one clears nobody."
    )
    if omissions := list(_omissions(register)):
        section.paragraph("What the model does not see:").bullets(omissions)
    section.paragraph("Its limits:").bullets(list(_limits(evidence)))


def what_is_predicted(register: RegisterSettings) -> Iterator[str]:
    columns = register.columns
    if register.outcomes_only:
        yield "The model predicts whether a review of a transaction report ends in a suspicious verdict."
    else:
        values = " or ".join(columns.positive)
        yield (
            f"The model predicts whether a transaction report has the value {values} in the column "
            f"{columns.label}."
        )
        if register.preset == "fm1" and columns.positive == ("3",):
            yield (
                "On form FM-1 that is the state “suspended”, which the reporting institution fills in. So "
                "the label probably means “filed as suspended”, and not that laundering was established. "
                "This is inferred from the form; later case outcomes would be the better label."
            )
        if register.outcomes:
            yield "Where a review has given a verdict, the verdict overrules that column."
    yield f"A row enters training {register.label_delay_days} days after its report at the earliest."


def _omissions(register: RegisterSettings) -> Iterator[str]:
    if doubtful := doubted(register):
        yield (
            "Inputs that may be written together with the label, and so would flatter it: "
            f"{', '.join(doubtful)}."
        )
    if register.features.drop:
        yield f"Inputs that the settings drop: {', '.join(register.features.drop)}."
    yield from (sentence.removeprefix("Left out: ") for sentence in left_out(register))
    yield "Any column that the settings do not name."


def _limits(evidence: Evidence) -> Iterator[str]:
    register, months = evidence.task.register, evidence.ensemble
    if evidence.task.home.settings.home.synthetic:
        yield "The data is synthetic. No figure here says how the model would do on a real register."
    yield (
        "It learns from past labels, with their habits and blind spots. Laundering that was never labelled "
        "counts against it when ranked high, and a new scheme may score low."
    )
    if learns_from_reviewed_rows(register):
        yield (
            "Only reviewed rows have a label, so scores are probabilities among reviewed rows, and "
            "overstate the chance for a row picked at random. Recall by budget counts known positives, "
            "which earlier queues chose, and is too high. The recall of the issued queue is estimated from "
            "the random sample instead."
        )
    elif register.outcomes and register.outcomes.unreviewed == "negative":
        yield (
            "A row that nobody reviewed counts as negative, so missed positives go unseen and recall is "
            "too high."
        )
    if thin := int((months["positives"] < STEADY_POSITIVES).sum()):
        yield (
            f"In {thin} of {len(months)} scored months there are fewer than {STEADY_POSITIVES} known "
            "positives. Differences between months or members are then mostly chance: read the intervals."
        )
    out = {*doubted(register), *register.features.drop}
    kept = [entry for entry in register.columns.doubtful if entry not in out]
    if kept and not register.outcomes_only:
        yield (
            f"It reads {', '.join(kept)}, which may be written together with the label and flatter every "
            "figure."
        )
    if register.training.accepted_leaks:
        yield f"The leak audit was overruled for {', '.join(register.training.accepted_leaks)}."
    yield (
        "Banks and countries, where mapped, are inputs, so their customers can be queued more often for that "
        "reason alone. This report does not test for unequal treatment."
    )
    yield "The reasons in the queue say what raised a score. They are not evidence of wrongdoing."
