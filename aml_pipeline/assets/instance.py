"""The home's Dagster instance, and the runs that a kill left open in it."""

from collections.abc import Iterator
from pathlib import Path

import dagster as dg
import yaml

from aml_pipeline import services
from aml_pipeline.home import Home
from aml_pipeline.store.catalog import refresh_catalog
from aml_pipeline.store.files import write_text
from aml_pipeline.store.locks import lock
from aml_pipeline.store.presence import announce, is_present

PROCESS_TAG = "aml/process"
AUTOMATION_TAG = "aml/automation"
UNFINISHED = [
    dg.DagsterRunStatus.QUEUED,
    dg.DagsterRunStatus.NOT_STARTED,
    dg.DagsterRunStatus.STARTING,
    dg.DagsterRunStatus.STARTED,
    dg.DagsterRunStatus.CANCELING,
]
RUNS_AT_ONCE = 2
RUNS_AT_ONCE_ON_WORKERS = 8
"""These runs only hand out steps. The workers bound the work."""


def dagster_home(home: Home) -> Path:
    """A folder for each way to deploy, since each has a `dagster.yaml` of its own."""
    if services.address(services.BROKER):
        return home.root / "dagster" / "cluster"
    return home.root / "dagster" / ("postgres" if services.address(services.DAGSTER_DATABASE) else "")


def open_instance(home: Home) -> dg.DagsterInstance:
    folder = dagster_home(home)
    # Two processes that create the same databases at once would trip over each other.
    with lock(home, "dagster"):
        if not (folder / "dagster.yaml").exists():
            write_text(folder / "dagster.yaml", yaml.safe_dump(_configuration()))
        return dg.DagsterInstance.from_config(str(folder))


def _configuration() -> dict[str, object]:
    runs = {
        "max_concurrent_runs": RUNS_AT_ONCE_ON_WORKERS if services.address(services.BROKER) else RUNS_AT_ONCE,
        # The sensor's and the schedule's runs go one at a time, so that months keep their order.
        "tag_concurrency_limits": [{"key": AUTOMATION_TAG, "limit": 1}],
    }
    postgres = {"storage": {"postgres": {"postgres_url": {"env": services.DAGSTER_DATABASE}}}}
    return {
        "telemetry": {"enabled": False},
        "nux": {"enabled": False},
        # Libraries may print rows or names, and capturing their output costs two processes for each run.
        "compute_logs": {
            "module": "dagster._core.storage.noop_compute_log_manager",
            "class": "NoOpComputeLogManager",
        },
        "concurrency": {"runs": runs},
        "run_queue": {"dequeue_interval_seconds": 1},
        "run_monitoring": {"enabled": True},
        **(postgres if services.address(services.DAGSTER_DATABASE) else {}),
    }


def daemon_is_live(home: Home) -> bool:
    from dagster._daemon.controller import all_daemons_live

    with open_instance(home) as instance:
        return all_daemons_live(instance, heartbeat_tolerance_seconds=180)


def run_url(home: Home, run_id: str) -> str:
    return f"http://{services.LOOPBACK}:{home.settings.home.dagster_port}/runs/{run_id}"


def claim(home: Home, run_id: str) -> dict[str, str]:
    """Tags a run as this process's. It names the run too, since a re-execution inherits tags."""
    return {PROCESS_TAG: f"{run_id}:{announce(home)}"}


def claim_run(home: Home, instance: dg.DagsterInstance, run: dg.DagsterRun) -> None:
    """The first claim stands: a worker does one step of a run, and then leaves."""
    if not _claimant(run):
        instance.add_run_tags(run.run_id, claim(home, run.run_id))


def store_resource(home: Home) -> dg.ResourceDefinition:
    @dg.resource(description="Notes which process runs the run, and lets the catalog follow what it stores.")
    def store(context: dg.InitResourceContext) -> Iterator[None]:
        if context.instance and context.run:
            claim_run(home, context.instance, context.run)
        try:
            yield None
        finally:
            refresh_catalog(home)

    return store


def close_abandoned_runs(home: Home, instance: dg.DagsterInstance) -> int:
    """Ends the runs whose process is gone, which would otherwise hold their place for ever."""
    unfinished = instance.get_runs(dg.RunsFilter(statuses=UNFINISHED))
    gone = [run.run_id for run in unfinished if (name := _claimant(run)) and not is_present(home, name)]
    # Asked for again, since a run may have finished just before its process did.
    abandoned = instance.get_runs(dg.RunsFilter(run_ids=gone, statuses=UNFINISHED)) if gone else []
    for run in abandoned:
        instance.report_run_failed(
            run, "Its process ended before the run did. The next run finishes the work."
        )
    return len(abandoned)


def _claimant(run: dg.DagsterRun) -> str | None:
    run_id, _, name = run.tags.get(PROCESS_TAG, "").partition(":")
    return name if run_id == run.run_id else None
