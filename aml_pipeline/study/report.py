"""The study's page. It names no party and no bank, so MLflow may keep a copy."""

import pandas as pd

from aml_pipeline.features.families import left_out
from aml_pipeline.models.registry import FAMILIES, family
from aml_pipeline.reports.charts import Line, horizontal_bars, lines
from aml_pipeline.reports.monthly.publishing import SYNTHETIC
from aml_pipeline.reports.page import Page, Section, display
from aml_pipeline.study.fits import EXPLAINED_ROWS
from aml_pipeline.study.judging import FEWEST_WEEKS, RESAMPLES
from aml_pipeline.study.showing import show
from aml_pipeline.study.tables import ENSEMBLE, Findings, Tables
from aml_pipeline.study.trials import ESTIMATORS

_TOP_COLUMNS = 20


def report(findings: Findings, tables: Tables) -> Page:
    home, parts = findings.holdout.home, tables["split"]
    own = _of_recipe(tables, home.register.recipe)
    page = Page(
        "Hold-out study",
        f"The {home.register.recipe} recipe on {parts['all_rows'].sum():,} rows, reported from "
        f"{parts['first_report'].min():%Y-%m-%d} to {parts['last_report'].max():%Y-%m-%d}.",
        SYNTHETIC if home.settings.home.synthetic else None,
    )
    _summary(page.section("Summary"), findings, own)
    _split(page.section("The split"), findings)
    _estimators(page.section("Estimators"), own)
    _gaps(page.section("Which gaps are real"), own)
    _walk_forward(page.section("Walk-forward"), own)
    _ablation(page.section("Ablation"), findings, own)
    _importance(page.section("Importance"), own)
    _doubts(page.section("Doubtful columns"), own)
    _errors(page.section("Errors at one threshold"), own)
    _paper_recipe(page.section("The paper's recipe"), findings, tables)
    return page


def _of_recipe(tables: Tables, recipe: str) -> Tables:
    return {
        name: rows[rows["recipe"] == recipe] if "recipe" in rows else rows for name, rows in tables.items()
    }


def _summary(section: Section, findings: Findings, tables: Tables) -> None:
    ensemble = tables["estimators"].set_index("estimator").loc[ENSEMBLE]
    recalls = tables["daily_recall"].set_index(["estimator", "share"])["pooled"]
    section.facts(
        {
            "Ensemble PR-AUC": ensemble["pr_auc"],
            "ROC-AUC": ensemble["roc_auc"],
            "Recall, daily top 5%": display(recalls[ENSEMBLE, 0.05], ".0%"),
            "Test positives": tables["split"]["positives"].iloc[-1],
        }
    )
    found = [
        f"The ensemble's PR-AUC has a 95% interval of {ensemble['pr_auc_low']:.3f} to "
        f"{ensemble['pr_auc_high']:.3f}.",
        _clear_gaps("Estimators against the ensemble", tables["differences"], "estimator"),
    ]
    for context, rows in tables["bank_controls"].groupby("beside") if "bank_controls" in tables else ():
        subject = f"Controls against bank embeddings, beside {str(context).lower()}"
        found.append(_clear_gaps(subject, rows, "banks_as"))
    found.append(_clear_gaps("Adding a group of features", tables["ablation"], "inputs"))
    if "doubtful_columns" in tables:
        found.append(_clear_gaps("Adding a doubtful column", tables["doubtful_columns"], "input"))
    models = findings.holdout.home.settings.models
    if sizes := [f"{name} = {size}" for name in ("rounds", "epochs") if (size := getattr(models, name))]:
        found.append(f"The settings override each recipe's own sizes: {', '.join(sizes)}.")
    section.bullets(found)


def _clear_gaps(subject: str, rows: pd.DataFrame, name: str) -> str:
    clear = [
        f"clearly {verdict} for {', '.join(names.str.removeprefix('+ '))}"
        for verdict in ("better", "worse")
        if "verdict" in rows and len(names := rows.loc[rows["verdict"] == verdict, name])
    ]
    return f"{subject}: {'; '.join(clear) or 'no gap is larger than chance explains'}."


def _split(section: Section, findings: Findings) -> None:
    holdout, register = findings.holdout, findings.holdout.home.register
    split = holdout.split
    section.paragraph("The rows are cut 70/15/15 by report time, and the rows of one instant stay together.")
    show(section, holdout.parts, "Due labels are those that were known when the test part opened")
    learnt = (
        "Estimators learn from the training part, and the validation part stops them early."
        if register.recipe == "paper"
        else "Estimators learn from the training part and predict the validation part. All but the two "
        "networks and the Isolation Forest are then fitted again on both, as in production."
    )
    section.bullets(
        [
            f"Every fit is made as of {display(split.test_start)}. It sees the labels known by then, of rows "
            f"reported before {display(split.due_before)} ({register.label_delay_days} days earlier).",
            f"{learnt} The calibration, the blending weights and the threshold come from validation alone.",
            f"Fits read every due positive and {holdout.sampling_rate(register):.0%} of the due negatives. "
            "The figures below use every test row and every label at hand today. A test row without a "
            "label only takes up a place in its day.",
            "The interbank graph holds training rows alone. A row's features hold earlier rows, and labels "
            "known before its day: for a late test row, those include labels of early test rows.",
        ]
    )


def _estimators(section: Section, tables: Tables) -> None:
    show(section, tables["estimators"], "On the test part. XGBoost reads the numeric columns alone")
    recalls = tables["daily_recall"].set_index("estimator")
    by_share = {
        f"Top {share:.0%}": rows["pooled"].map("{:.3f}".format)
        + rows["mean_over_days"].map(" ({:.3f})".format)
        for share, rows in recalls.groupby("share")
    }
    caption = (
        "Recall in the top of each day: pooled over all positives (and the mean over days that have one)"
    )
    show(section, pd.DataFrame(by_share).reset_index(), caption)
    curves, weights = tables["pr_curves"], tables["blend_weights"].set_index("estimator")["weight"]
    others = [FAMILIES[name].title for name in ESTIMATORS if FAMILIES[name].title not in weights]
    for title, names in {"its members": list(weights.index), "the baselines": others}.items():
        series = [
            Line(name, *curves.loc[curves["estimator"] == name, ["recall", "precision"]].to_numpy().T)
            for name in (ENSEMBLE, *names)
        ]
        section.chart(lines(f"The ensemble and {title}", series, x_label="Recall", y_label="Precision"))
    section.chart(horizontal_bars("Blending weights", weights, value_format=".3f"))


def _gaps(section: Section, tables: Tables) -> None:
    section.paragraph(
        f"Each 95% interval comes from {RESAMPLES:,} resamples of the test part. The paper resamples rows. "
        "Positives come in groups, so resampling whole parties or weeks is more honest. Elsewhere on this "
        "page an interval is the span of them all, and a gap is called better or worse only if that span "
        "excludes zero. Intervals leave out the luck of a fit's seed, and among many gaps one may stand out "
        "by chance."
    )
    if "weeks_low" not in tables["intervals"]:
        section.paragraph(f"Weeks are not resampled, since the test part has fewer than {FEWEST_WEEKS}.")
    if "parties_low" not in tables["intervals"]:
        section.paragraph("Parties are not resampled, since neither sender nor recipient is mapped.")
    show(section, tables["intervals"], "PR-AUC")
    differences = tables["differences"].drop(columns=["gap_low", "gap_high"])
    show(section, differences, "Each estimator's PR-AUC minus the ensemble's, paired by resample")


def _walk_forward(section: Section, tables: Tables) -> None:
    if "walk_forward" not in tables:
        section.paragraph("Left out: no month has been scored yet.")
        return
    section.paragraph(
        "These are the monthly production models, each fitted on what was known before its month began. "
        "A month without positives has no figure, and is left out of the mean."
    )
    show(section, tables["walk_forward"], "A month is provisional until all its labels are due")
    if "catboost_pr_auc" not in tables["walk_forward"]:
        section.paragraph("CatBoost alone is left out, since it is not among the members under [models].")


def _ablation(section: Section, findings: Findings, tables: Tables) -> None:
    steps = tables["ablation"]
    section.paragraph(
        "CatBoost, fitted on the training part alone. Each row adds a group to the row above, and the "
        "paper's groups end with the other report fields. Embeddings enter with all their dimensions."
    )
    show(section, steps, "The gap is to the row above")
    values, ends = steps.set_index("inputs")["pr_auc"], (steps["pr_auc_low"], steps["pr_auc_high"])
    section.chart(horizontal_bars("PR-AUC as groups are added", values, low=ends[0], high=ends[1]))
    if missing := left_out(findings.holdout.home.register):
        section.bullets(missing)
    if "bank_controls" not in tables:
        section.paragraph(
            "Left out: the embeddings and their controls, since the register has no usable banks."
        )
        return
    section.paragraph(
        "A bank's vector also tells which bank it is. So do a plain category and a random vector, so the "
        "graph adds something only if they are worse than the embeddings. Aggregates by bank stay in every "
        "row. The last row has the categories and as many dimensions as the recipe keeps."
    )
    for context, rows in tables["bank_controls"].groupby("beside"):
        caption = f"Beside {str(context).lower()}. The gap is to the embeddings"
        show(section, rows.drop(columns=["beside", "roc_auc"]), caption)


def _importance(section: Section, tables: Tables) -> None:
    section.paragraph(
        f"TreeSHAP for CatBoost, on at most {EXPLAINED_ROWS:,} test rows drawn at random: by how much a "
        "column or a whole family moves a row's log-odds, on average."
    )
    values = tables["importance"].set_index(["level", "name"])["mean_absolute_shap"]
    section.chart(
        horizontal_bars("The strongest columns", values["column"][:_TOP_COLUMNS], x_label="Mean |SHAP|")
    )
    section.chart(horizontal_bars("By family", values["family"], x_label="Mean |SHAP|"))


def _doubts(section: Section, tables: Tables) -> None:
    if "doubtful_columns" not in tables:
        section.paragraph(
            "Left out: the register has neither a reporting delay nor a doubtful column to switch."
        )
        return
    section.paragraph(
        "These inputs may be written together with the label, so a gain from one may be a leak. CatBoost is "
        "fitted on the training part with one switched at a time. The scores stay the same where a column is "
        "empty, or a value never occurs."
    )
    show(section, tables["doubtful_columns"], "The gap is with minus without")


def _errors(section: Section, tables: Tables) -> None:
    show(section, tables["confusion"], "The ensemble, at the threshold with the best F1 on validation")
    if "missed_positives" not in tables:
        section.paragraph("The threshold catches every positive or none, so there is nothing to compare.")
        return
    section.paragraph(
        "The last column is the chance that a missed positive has a higher value than a caught one. The rows "
        "after the report's own facts are the features where it is furthest from 50%. They are picked from "
        "many, on few positives: read them as leads."
    )
    show(section, tables["missed_positives"], "Caught and missed positives")


def _paper_recipe(section: Section, findings: Findings, tables: Tables) -> None:
    if "paper" not in findings.blends:
        section.paragraph("Not run. To add it on the same split, run: aml study --paper-recipe")
        return
    columns = {
        recipe: findings.fits[f"{recipe}_catboost"].facts["offered_columns"] for recipe in findings.blends
    }
    section.facts({f"Columns of the {recipe} recipe": count for recipe, count in columns.items()})
    section.paragraph(
        "The published features, class weights and sizes, with every due row of the training part. It keeps "
        "the doubtful columns under paper_keeps, so a lead of its own may be a leak. The paper's matrix has "
        "299 columns, of which 23 are categories from an export that it does not list in full."
    )
    if "recipes" in tables:
        show(section, tables["recipes"], "The gap is the default recipe minus the paper's")
    if findings.holdout.home.register.recipe != "paper":
        paper = _of_recipe(tables, "paper")
        section.paragraph("The tables and charts from here on are of the paper's recipe alone.")
        _estimators(section, paper)
        _importance(section, paper)
        show(section, paper["confusion"], "Its ensemble, at the threshold with the best F1 on validation")
    section.paragraph("Where it departs from the paper, or assumes what the paper leaves unsaid:")
    section.bullets(
        [
            "Labels that were not yet due when the test part opened are withheld from it too.",
            *(f"{FAMILIES[name].title}: {' '.join(family(name).departures)}" for name in ESTIMATORS),
        ]
    )
