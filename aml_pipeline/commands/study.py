"""`aml study`: brings the monthly assets up to date, and then runs the hold-out study."""

import logging

import click
import pandas as pd

from aml_pipeline.commands.printing import print_table
from aml_pipeline.commands.run import run
from aml_pipeline.errors import Refusal
from aml_pipeline.home import Home
from aml_pipeline.register.calendar import NO_LABELS


class _Lines(logging.Handler):
    """Leaves each line open, for the launcher to end the last with the run's time."""

    def emit(self, record: logging.LogRecord) -> None:
        click.echo(f"\n  {record.getMessage()}", nl=False)


def study(home: Home, paper_recipe: bool) -> None:
    if not home.register.has_labels:
        raise Refusal(f"No study, since {NO_LABELS}.")
    run(home, only_ingest=False)

    from aml_pipeline.assets.launch import launcher
    from aml_pipeline.assets.study import STUDY, STUDY_WITH_PAPER_RECIPE, progress

    progress.setLevel(logging.INFO)
    progress.propagate = False
    progress.handlers = [_Lines()]
    with launcher(home) as launch:
        launch.execute(STUDY_WITH_PAPER_RECIPE if paper_recipe else STUDY, "\nStudy")
    _show_results(home)


def _show_results(home: Home) -> None:
    from aml_pipeline.reports.monthly.publishing import SYNTHETIC

    estimators = pd.read_csv(home.outputs / "study" / "estimators.csv")
    print_table(
        ("recipe", "estimator", "PR-AUC", "95% interval", "ROC-AUC"),
        (
            (
                row.recipe,
                row.estimator,
                row.pr_auc,
                f"{row.pr_auc_low:.3f} to {row.pr_auc_high:.3f}",
                row.roc_auc,
            )
            for row in estimators.itertuples()
        ),
    )
    if home.settings.home.synthetic:
        click.echo(SYNTHETIC)
    click.echo(f"{'Study:':<20}{home.outputs / 'study.html'}\n{'Its tables:':<20}{home.outputs / 'study'}")
