"""The home's Dagster instance, and the runs that a kill left open in it."""

import os
import socket
from collections.abc import Iterator
from pathlib import Path

import dagster as dg
import psutil
import yaml

from aml_pipeline.home import Home
from aml_pipeline.store.catalog import refresh_catalog
from aml_pipeline.store.files import write_text
from aml_pipeline.store.locks import lock

PROCESS_TAG = "aml/process"
AUTOMATION_TAG = "aml/automation"
UNFINISHED = [
    dg.DagsterRunStatus.QUEUED,
    dg.DagsterRunStatus.NOT_STARTED,
    dg.DagsterRunStatus.STARTING,
    dg.DagsterRunStatus.STARTED,
    dg.DagsterRunStatus.CANCELING,
]
_CONFIGURATION = {
    "telemetry": {"enabled": False},
    "nux": {"enabled": False},
    # Libraries may print rows or names, and capturing their output costs two processes for each run.
    "compute_logs": {
        "module": "dagster._core.storage.noop_compute_log_manager",
        "class": "NoOpComputeLogManager",
    },
    "concurrency": {
        # The sensor's and the schedule's runs go one at a time, so that months keep their order.
        "runs": {"max_concurrent_runs": 2, "tag_concurrency_limits": [{"key": AUTOMATION_TAG, "limit": 1}]}
    },
    "run_queue": {"dequeue_interval_seconds": 1},
    "run_monitoring": {"enabled": True},
}


def dagster_home(home: Home) -> Path:
    return home.root / "dagster"


def open_instance(home: Home) -> dg.DagsterInstance:
    folder = dagster_home(home)
    # Two processes that create the same databases at once would trip over each other.
    with lock(home, "dagster"):
        if not (folder / "dagster.yaml").exists():
            write_text(folder / "dagster.yaml", yaml.safe_dump(_CONFIGURATION))
        return dg.DagsterInstance.from_config(str(folder))


def run_url(home: Home, run_id: str) -> str:
    return f"http://127.0.0.1:{home.settings.home.dagster_port}/runs/{run_id}"


def claim(run_id: str) -> dict[str, str]:
    """Tags a run as this process's. It names the run too, since a re-execution inherits tags."""
    return {PROCESS_TAG: f"{socket.gethostname()}:{run_id}:{os.getpid()}"}


def store_resource(home: Home) -> dg.ResourceDefinition:
    @dg.resource(description="Notes which process runs the run, and lets the catalog follow what it stores.")
    def store(context: dg.InitResourceContext) -> Iterator[None]:
        if context.instance and context.run:
            context.instance.add_run_tags(context.run.run_id, claim(context.run.run_id))
        try:
            yield None
        finally:
            refresh_catalog(home)

    return store


def close_abandoned_runs(instance: dg.DagsterInstance) -> int:
    """Ends the runs whose process is gone, which would otherwise hold their place for ever."""
    abandoned = [run for run in instance.get_runs(dg.RunsFilter(statuses=UNFINISHED)) if _is_abandoned(run)]
    for run in abandoned:
        instance.report_run_failed(
            run, "Its process ended before the run did. The next run finishes the work."
        )
    return len(abandoned)


def _is_abandoned(run: dg.DagsterRun) -> bool:
    place, _, process = run.tags.get(PROCESS_TAG, "").rpartition(":")
    if place != f"{socket.gethostname()}:{run.run_id}":
        return False
    try:
        return bool(psutil.Process(int(process)).status() == psutil.STATUS_ZOMBIE)
    except psutil.NoSuchProcess:
        return True
