"""Runs the study, and puts its results in `outputs/` and MLflow."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from aml_pipeline.errors import Refusal
from aml_pipeline.features.families import active_families
from aml_pipeline.home import Home
from aml_pipeline.planning.inventory import REGISTER_EXTRACTS, Inventory
from aml_pipeline.planning.planner import Planner
from aml_pipeline.planning.task import Orchestration
from aml_pipeline.register.steps import register_steps
from aml_pipeline.reports.spreadsheet import write_csv
from aml_pipeline.store.engine import Connection
from aml_pipeline.store.locks import lock, table_lock
from aml_pipeline.store.partitions import digest
from aml_pipeline.study.fits import blend_of, fit_of
from aml_pipeline.study.holdout import Holdout
from aml_pipeline.study.report import report
from aml_pipeline.study.tables import Findings, Tables, tables_of
from aml_pipeline.study.trials import plan_of
from aml_pipeline.tracking.tracker import NOTE, RecordedRun, Tracker

EXPERIMENT = "study"


def run_study(
    home: Home,
    connection: Connection,
    orchestration: Orchestration,
    tell: Callable[[str], None],
    *,
    both_recipes: bool = False,
) -> RecordedRun:
    """`tell` hears of each piece of work as it begins."""
    with _steady_inputs(home):
        with lock(home, REGISTER_EXTRACTS, shared=True):
            holdout = Holdout(Inventory(home), connection, orchestration)
        plan = plan_of(home.register, both_recipes)
        fits, trials = {}, plan.trials
        for number, trial in enumerate(trials, start=1):
            tell(f"{number}/{len(trials)} {trial.key.replace('_', ' ')}")
            fits[trial.key] = fit_of(holdout, trial)
        tell("blending")
        blends = {recipe: blend_of(holdout, members, fits) for recipe, members in plan.estimators.items()}
        tell("intervals")
        findings = Findings(holdout, plan, fits, blends)
        tables = tables_of(findings)
        tell("report")
        return _track(findings, tables, _publish(findings, tables), orchestration.run_url)


@contextmanager
def _steady_inputs(home: Home) -> Iterator[None]:
    """One study at a time, on tables that are fresh and that no other run swaps meanwhile."""
    tables = ["transactions", "labels", *(family.name for family in active_families(home.register))]
    with lock(home, EXPERIMENT), ExitStack() as stack:
        for table in sorted(tables):
            stack.enter_context(table_lock(home, table, shared=True))
        inventory = Inventory(home)
        planner = Planner(inventory, register_steps(home))
        for table in tables:
            if stale := [month for month in inventory.calendar if planner.is_stale(table, month)]:
                raise Refusal(
                    f"The study reads {table}, which is missing or stale for {stale[0]}. Materialise it "
                    "first, or use `aml study`, which does."
                )
        yield


def _publish(findings: Findings, tables: Tables) -> dict[str, Path]:
    """Writes the page and its tables, and returns each file by its name under `outputs/`."""
    outputs = findings.holdout.home.outputs
    files = {f"study/{name}.csv": table for name, table in tables.items()}
    for name, table in files.items():
        write_csv(outputs / name, table)
    for outdated in set((outputs / "study").glob("*.csv")) - {outputs / name for name in files}:
        outdated.unlink()
    report(findings, tables).write(outputs / "study.html")
    return {name: outputs / name for name in ("study.html", *files)}


def _track(findings: Findings, tables: Tables, files: dict[str, Path], run_url: str) -> RecordedRun:
    """A run for each distinct result, with a child for each estimator of each recipe."""
    holdout, home = findings.holdout, findings.holdout.home
    estimators = tables["estimators"].set_index(["recipe", "estimator"]).astype(float)
    result = digest([fit.fingerprint for fit in findings.fits.values()], estimators.to_csv())
    headline = estimators.loc[home.register.recipe].iloc[-1].dropna()
    ablation = zip(findings.plan.ablation, tables["ablation"]["pr_auc"], strict=True)
    link = {"dagster_run": run_url, NOTE: f"Made by [this Dagster run]({run_url})."} if run_url else {}
    tracker = Tracker(home)
    run = tracker.record(
        EXPERIMENT,
        {"study": result},
        f"test from {holdout.split.test_start:%Y-%m-%d}",
        params={"recipes": list(findings.blends), "seed": home.settings.compute.seed, **vars(holdout.split)},
        metrics=headline.to_dict() | {f"pr_auc_{trial.key}": area for trial, area in ablation},
        tags={"synthetic_data": home.settings.home.synthetic, **link},
        artifacts=files,
    )
    for row in estimators.reset_index().to_dict("records"):
        key = {"recipe": row.pop("recipe"), "estimator": row.pop("estimator")}
        metrics = {str(name): value for name, value in row.items()}
        tracker.record(EXPERIMENT, key, " ".join(key.values()), parent=run.run_id, metrics=metrics)
    return run
