"""`aml alerts run` and `aml alerts study`."""

import json

import click
import pandas as pd

from aml_pipeline.assets.alert_study import ALERT_STUDY
from aml_pipeline.assets.launch import launcher
from aml_pipeline.commands.printing import print_places, print_table, printable
from aml_pipeline.home import Home
from aml_pipeline.planning.inventory import Inventory
from aml_pipeline.planning.planner import Planner
from aml_pipeline.triage.closure import closure_in_words
from aml_pipeline.triage.places import SYNTHETIC, accepted_recipe_file, outputs
from aml_pipeline.triage.recipe import never_offered
from aml_pipeline.triage.steps import alert_steps


def run(home: Home) -> None:
    steps = alert_steps(home)
    with launcher(home) as launch:
        launch.bring_up_to_date(lambda inventory: Planner(inventory, steps))
    if not launch.runs:
        click.echo("Nothing to do: everything is up to date.")
    inventory = Inventory(home)
    _show_ranking(inventory)
    _show_validation(inventory)
    _show_where_to_look(home)


def study(home: Home) -> None:
    steps = alert_steps(home)
    inputs = steps[: [step.name for step in steps].index("labelled_alerts") + 1]
    with launcher(home) as launch:
        launch.bring_up_to_date(lambda inventory: Planner(inventory, inputs))
        launch.execute(ALERT_STUDY, "search and grid")
        launch.bring_up_to_date(lambda inventory: Planner(inventory, steps))
    _show_ranking(Inventory(home))
    found = json.loads((outputs(home) / "study.json").read_text(encoding="utf-8"))
    recipe, area = found["recipe"], found["held_out_roc_auc"]
    click.echo(
        f"{found['experiments']} experiments accepted {', '.join(recipe['families'])}, "
        f"under {', '.join(recipe['members'])}.\n"
        f"ROC-AUC on {found['held_out_alerts']:,} alerts that the search never saw: {area['estimate']:.3f} "
        f"(95% interval {area['low']:.3f} to {area['high']:.3f}).\n{found['comparison']}"
    )
    _show_closure(pd.DataFrame(found["closure"]))
    for note in found["notes"]:
        click.echo(note)
    _show_validation(Inventory(home))
    _show_where_to_look(home)


def _show_ranking(inventory: Inventory) -> None:
    counts, features, model = map(inventory.facts, ("alerts", "alert_features", "alert_model"))
    click.echo(
        f"Ranked {counts['unlabelled']:,} unlabelled alerts by the {model['origin']} recipe, fitted on "
        f"{counts['labelled']:,} labelled ones ({counts['positives']:,} true)."
    )
    if "transactions" in features:
        click.echo(
            f"History: {features['transactions']:,} transactions used, and {features['late_transactions']:,} "
            f"left out as later than their alert. {features['without_history']:,} alerts have none."
        )
    if model["origin"] == "accepted" and (
        unseen := never_offered(accepted_recipe_file(inventory.home), model["available_families"])
    ):
        click.echo(
            f"Warning: the study never saw these families of features, so its recipe leaves them out: "
            f"{', '.join(unseen)}. Run `aml alerts study` again."
        )
    for step in alert_steps(inventory.home):
        for check in inventory.facts(step.name).get("checks", {}).values():
            if not check["passed"]:
                click.echo(f"Warning: {printable(check['message'])}")


def _show_validation(inventory: Inventory) -> None:
    found = inventory.facts("alert_validation")
    click.echo(
        f"ROC-AUC over {found['folds']} folds: {found['roc_auc']:.3f} "
        f"(95% interval {found['roc_auc_low']:.3f} to {found['roc_auc_high']:.3f})."
    )
    if inventory.facts("alert_model")["origin"] == "accepted":
        click.echo("These alerts helped to choose the recipe. Quote the study's held-out figure instead.")
    _show_closure(pd.read_parquet(inventory.path("alert_validation")))


def _show_closure(closure: pd.DataFrame) -> None:
    table = closure_in_words(closure)
    print_table(list(table.columns), table.itertuples(index=False))


def _show_where_to_look(home: Home) -> None:
    if home.settings.home.synthetic:
        click.echo(SYNTHETIC)
    places = {
        "Ranking": outputs(home) / "alert_scores.xlsx",
        "Study": outputs(home) / "study.html",
    }
    print_places(home, places)
