"""Runs planned work, in this process or on workers, as runs of the home's Dagster instance."""

import logging
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from multiprocessing import get_context
from multiprocessing.queues import SimpleQueue

import click
import dagster as dg
from sqlalchemy.exc import OperationalError

from aml_pipeline import services
from aml_pipeline.assets.automation import RUN_LOCK
from aml_pipeline.assets.factory import progress
from aml_pipeline.assets.instance import RUNS_AT_ONCE_ON_WORKERS, claim, close_abandoned_runs, open_instance
from aml_pipeline.assets.jobs import INGEST, job_for, keys_of
from aml_pipeline.assets.location import definitions_of
from aml_pipeline.environment import sweep_drafts
from aml_pipeline.errors import Refusal, RunFailure
from aml_pipeline.home import Home
from aml_pipeline.planning.attempts import failures
from aml_pipeline.planning.inventory import REGISTER_EXTRACTS, Inventory
from aml_pipeline.planning.planner import Planner, Work
from aml_pipeline.planning.waves import next_wave
from aml_pipeline.store.access import sharing_group
from aml_pipeline.store.catalog import refresh_catalog
from aml_pipeline.store.locks import is_held, lock
from aml_pipeline.tracking.location import repoint, require_registry

# A run's log is in the UI. On the terminal it would bury the progress.
_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


class Launcher:
    def __init__(self, home: Home, instance: dg.DagsterInstance) -> None:
        self.home, self.instance = home, instance
        self.definitions = definitions_of(home)
        self.runs = 0

    def record_intake(self) -> None:
        """Runs the extracts asset if Dagster has not seen the ledger as it now is."""
        event = self.instance.get_latest_materialization_event(dg.AssetKey(REGISTER_EXTRACTS))
        seen = event and event.asset_materialization and event.asset_materialization.metadata["intake"].value
        if seen != Inventory(self.home).ledger.generation:
            self.execute(INGEST, "extracts")

    def bring_up_to_date(self, plan: Callable[[Inventory], Planner]) -> None:
        done, has_workers = set(), bool(services.address(services.BROKER))
        while True:
            planner = plan(Inventory(self.home))
            wave = next_wave(planner) if has_workers else list(islice(planner.work(), 1))
            if not wave:
                return
            for work in wave:
                attempt = work, tuple(planner.wanted(name, work.month) for name in work.steps)
                if attempt in done:
                    raise RunFailure(f"{', '.join(work.steps)} stayed out of date after running. Run again.")
                done.add(attempt)
            self.runs += len(wave)
            if has_workers:
                _share_out(self.home, wave)
            else:
                self.execute(job_for(wave[0]), _title(wave[0]), wave[0].month, keys_of(wave[0]))

    def execute(
        self, job: str, title: str, month: str | None = None, keys: Sequence[dg.AssetKey] | None = None
    ) -> None:
        run_id = str(uuid.uuid4())
        with _showing_progress(title):
            result = self.definitions.resolve_job_def(job).execute_in_process(
                run_config=_QUIET,
                instance=self.instance,
                partition_key=month,
                raise_on_error=False,
                asset_selection=keys,
                run_id=run_id,
                tags=claim(self.home, run_id),
            )
        if not result.success:
            raise _cause(self.home, result)


@contextmanager
def launcher(home: Home) -> Iterator[Launcher]:
    """One at a time in a home: a second waits, and then finds the work done."""
    sharing_group(home)
    require_registry(home)
    if is_held(home, RUN_LOCK):
        click.echo("Waiting for another run in this home.", err=True)
    with _plain_database_errors(), lock(home, RUN_LOCK), open_instance(home) as instance:
        if close_abandoned_runs(home, instance) and (home.root / "mlflow").exists():
            from aml_pipeline.tracking.tracker import Tracker

            Tracker(home).close_abandoned()
        sweep_drafts(home)
        repoint(home)
        yield Launcher(home, instance)
        refresh_catalog(home)


@contextmanager
def _plain_database_errors() -> Iterator[None]:
    try:
        yield
    except OperationalError as error:
        raise RunFailure(f"The run history cannot be written: {str(error.orig).strip()}.") from None


def _share_out(home: Home, wave: Sequence[Work]) -> None:
    """A process for each run. In threads, Dagster's set-up of logging deadlocks; a pool outlives a kill."""
    forking = get_context("fork")
    errors: SimpleQueue[Exception] = forking.SimpleQueue()
    for first in range(0, len(wave), RUNS_AT_ONCE_ON_WORKERS):
        works = wave[first : first + RUNS_AT_ONCE_ON_WORKERS]
        runs = [forking.Process(target=_delegate, args=(home, work, errors)) for work in works]
        for run in runs:
            run.start()
        for run in runs:
            run.join()
        if not errors.empty():
            raise errors.get()
        if any(run.exitcode for run in runs):
            raise RunFailure("A run's process ended before the run did. Run again.")


def _delegate(home: Home, work: Work, errors: "SimpleQueue[Exception]") -> None:
    from aml_pipeline.assets.cluster import execute_on_workers

    started = time.perf_counter()
    with open_instance(home) as instance:
        result = execute_on_workers(instance, job_for(work), work.month, keys_of(work), _QUIET)
    click.echo(f"{_title(work)}, on workers: {time.perf_counter() - started:.1f} s")
    if not result.success:
        errors.put(_cause(home, result))


def _title(work: Work) -> str:
    names = work.steps if len(work.steps) < 4 else (work.steps[0], "…", work.steps[-1])
    return f"{work.month or ''} {' '.join(names)}".strip()


def _cause(home: Home, result: dg.ExecuteInProcessResult | dg.JobExecutionResult) -> Exception:
    for evaluation in result.get_asset_check_evaluations():
        if evaluation.blocking and not evaluation.passed:
            return Refusal(evaluation.description)
    for event in result.get_step_failure_events():
        failure = event.step_failure_data
        if failure.user_failure_data and "refused" in failure.user_failure_data.metadata:
            # Dagster is told only the part that quotes no cell. The step's own note has the whole message.
            told = failure.user_failure_data.description or ""
            return Refusal(next((note.cause for note in failures(home) if told in note.cause), told))
        error = failure.error and (failure.error.cause or failure.error)
        cause = error.message.strip() if error else "no cause was recorded"
        return RunFailure(
            f"{event.step_key} failed: {cause}\nThe whole log is in `aml ui`, run {result.run_id}."
        )
    return RunFailure(f"Run {result.run_id} did not finish. Its log is in `aml ui`.")


class _Dots(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        click.echo(".", nl=False)


@contextmanager
def _showing_progress(title: str) -> Iterator[None]:
    """A line for the run, with a dot for each finished step."""
    dots, started = _Dots(), time.perf_counter()
    progress.setLevel(logging.INFO)
    progress.propagate = False
    progress.addHandler(dots)
    click.echo(f"{title} ", nl=False)
    try:
        yield
    finally:
        progress.removeHandler(dots)
        click.echo(f" {time.perf_counter() - started:.1f} s")
