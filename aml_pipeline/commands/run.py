"""`aml run`: takes in the inboxes, and runs whatever is missing or stale."""

from contextlib import suppress

import click

from aml_pipeline.commands.printing import print_places
from aml_pipeline.commands.status import show_months
from aml_pipeline.errors import Refusal, RunFailure
from aml_pipeline.extracts.ingest import take_in
from aml_pipeline.extracts.ledger import wait_for_arrivals
from aml_pipeline.features.families import left_out
from aml_pipeline.graph.engine import check_engine
from aml_pipeline.home import Home
from aml_pipeline.months import month_of
from aml_pipeline.planning.inventory import Inventory
from aml_pipeline.planning.planner import Planner
from aml_pipeline.register.calendar import NO_LABELS
from aml_pipeline.register.health import rows_outside_calendar
from aml_pipeline.register.routine import daily_planner
from aml_pipeline.register.steps import register_steps
from aml_pipeline.store.access import sharing_group


def run(home: Home, only_ingest: bool) -> None:
    # Whatever can be refused is refused before anything is written.
    steps = [step for step in register_steps(home) if step.name == "transactions" or not only_ingest]
    check_engine(home)
    sharing_group(home)
    wait_for_arrivals(home)
    intake = take_in(home)
    for entry in intake.accepted:
        click.echo(
            f"{entry.name}: {entry.read:,} rows read = {entry.accepted:,} accepted + "
            f"{entry.duplicates:,} duplicates + {entry.rejected:,} rejected"
        )
    notices = [*intake.notices, *rows_outside_calendar(Inventory(home))]
    if not only_ingest:
        notices += left_out(home.register) if home.register.has_labels else [f"No models: {NO_LABELS}."]
    for notice in notices:
        click.echo(notice)

    from aml_pipeline.assets.launch import launcher

    with launcher(home) as launch:
        launch.record_intake()
        try:
            launch.bring_up_to_date(lambda inventory: Planner(inventory, steps))
        except (Refusal, RunFailure):
            # A model that cannot be fitted must not cost a live register today's queue.
            if not only_ingest and month_of(home.now()) in Inventory(home).horizon:
                with suppress(Refusal, RunFailure):
                    launch.bring_up_to_date(daily_planner)
            raise
    if not launch.runs:
        click.echo("Nothing to do: everything is up to date.")
    if not only_ingest:
        show_months(Inventory(home))
        print_places(home, {"Report": home.outputs / "report.html", "Worklists": home.outputs / "queues"})
    if intake.refusals:
        raise Refusal("\n".join(intake.refusals))
