"""The study of a home: the search, the grid and their report, recorded in MLflow."""

import shutil
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from aml_pipeline.errors import Refusal
from aml_pipeline.home import Home
from aml_pipeline.planning.inventory import Inventory
from aml_pipeline.planning.planner import Planner
from aml_pipeline.planning.step import code_version
from aml_pipeline.reports.spreadsheet import write_csv
from aml_pipeline.store.engine import Connection, bind
from aml_pipeline.store.files import write_json
from aml_pipeline.store.locks import lock
from aml_pipeline.store.partitions import digest
from aml_pipeline.store.sql import render
from aml_pipeline.tracking.tracker import NOTE, Tracker
from aml_pipeline.triage.findings import Findings, search_and_measure
from aml_pipeline.triage.grid import Grid, run_grid
from aml_pipeline.triage.history import placed_query
from aml_pipeline.triage.loading import fit_options, load_alerts
from aml_pipeline.triage.places import EXPERIMENT, accepted_recipe_file, alert_settings, outputs
from aml_pipeline.triage.recipe import FAMILIES
from aml_pipeline.triage.report import write_report
from aml_pipeline.triage.search import Experiment
from aml_pipeline.triage.steps import MODEL_SOURCES, alert_steps, fitting_settings


def run_study(
    home: Home, connection: Connection, dagster_url: str, progress: Callable[[str], None]
) -> dict[str, Any]:
    """Leaves the accepted recipe for the next fit, and returns the summary that it also writes."""
    with lock(home, "alert-study"):
        settings, options, inventory = alert_settings(home), fit_options(home), Inventory(home)
        if Planner(inventory, alert_steps(home)).is_stale("labelled_alerts", None):
            raise Refusal("labelled_alerts is out of date. Materialise it first, or use `aml alerts study`.")
        bind(connection, "labelled_alerts", [inventory.path("labelled_alerts")])
        alerts = load_alerts(inventory, connection, connection.table("labelled_alerts").df(), FAMILIES)
        activity = None
        if alerts.layout:
            placed = placed_query(alerts.layout, settings)
            activity = connection.execute(render("alerts/activity", placed=placed)).df()

        kind = inventory.facts("alert_features")["folds"]
        fits = digest(
            inventory.content("labelled_alerts", None),
            fitting_settings(inventory),
            code_version(MODEL_SOURCES),
            kind,
            settings.study.held_out_share,
        )
        record = _Record(home, digest(fits, settings.study.model_dump()), dagster_url)

        def report(experiment: Experiment) -> None:
            record.experiment(experiment)
            progress(f"{experiment.change}: {'accepted' if experiment.accepted else 'rejected'}")

        kept_fits = home.scratch / "alert-search"
        for outdated in set(kept_fits.glob("*")) - {kept_fits / fits}:
            shutil.rmtree(outdated)
        findings = search_and_measure(alerts, kind, settings.study, options, kept_fits / fits, report)
        grid = run_grid(alerts, options, settings.study.ctgan_epochs)
        write_report(home, alerts, activity, findings, grid)
        write_csv(outputs(home) / "ledger.csv", findings.ledger)
        write_csv(outputs(home) / "grid.csv", grid.results)
        summary = _summary(findings, grid) | {"mlflow": record.results(findings, grid)}
        write_json(outputs(home) / "study.json", summary)
        if findings.keeps_default:
            accepted_recipe_file(home).unlink(missing_ok=True)
        else:
            write_json(accepted_recipe_file(home), findings.recipe.as_dict() | {"offered": alerts.families})
        return summary


def _summary(findings: Findings, grid: Grid) -> dict[str, Any]:
    return {
        "folds": findings.folds,
        "searched_alerts": findings.searched,
        "held_out_alerts": findings.held_out,
        "experiments": len(findings.ledger),
        "recipe": findings.recipe.as_dict(),
        "held_out_roc_auc": asdict(findings.roc_auc),
        "gain_over_default": asdict(findings.gain_over_default),
        "comparison": findings.comparison,
        "closure": findings.closure.to_dict("records"),
        "notes": grid.notes,
    }


class _Record:
    """The study's MLflow run, with a child for each experiment and each cell of the grid."""

    def __init__(self, home: Home, fingerprint: str, dagster_url: str) -> None:
        self._home, self._tracker = home, Tracker(home)
        self._run = self._tracker.record(
            EXPERIMENT,
            {"kind": "study", "version": fingerprint},
            f"study {fingerprint[:8]}",
            params=alert_settings(home).study.model_dump(),
            tags={"synthetic_data": home.settings.home.synthetic, NOTE: f"[Dagster run]({dagster_url})"},
        )

    def experiment(self, experiment: Experiment) -> None:
        self._tracker.record(
            EXPERIMENT,
            {"kind": "experiment", "number": str(experiment.number)},
            f"{experiment.number}. {experiment.change}",
            params=experiment.recipe.as_dict(),
            metrics={name: value for name, value in experiment.as_row().items() if isinstance(value, float)},
            tags={"stage": experiment.stage, "accepted": experiment.accepted},
            parent=self._run.run_id,
        )

    def results(self, findings: Findings, grid: Grid) -> str:
        for (model, sampling, variables), rows in grid.results.groupby(["model", "sampling", "variables"]):
            rates = rows.set_index("threshold")[["precision", "recall", "f1"]].stack()
            self._tracker.record(
                EXPERIMENT,
                {"kind": "grid", "model": model, "sampling": sampling, "variables": str(variables)},
                f"{model}, sampling: {sampling}{', SQL variables' if variables else ''}",
                metrics={"roc_auc": rows["roc_auc"].iloc[0]}
                | {f"{name}_at_{threshold}": rate for (threshold, name), rate in rates.items()},
                parent=self._run.run_id,
            )
        area = findings.roc_auc
        self._tracker.update(
            self._run.run_id,
            {"held_out_roc_auc": area.estimate, "held_out_low": area.low, "held_out_high": area.high},
            {"recipe": findings.recipe.as_dict(), "folds": findings.folds},
            # Not the report, whose charts name categories.
            {name: outputs(self._home) / name for name in ("ledger.csv", "grid.csv")},
        )
        return self._run.url
