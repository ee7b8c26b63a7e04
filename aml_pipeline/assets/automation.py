"""The sensor that scores new files, and the schedule that fits each month's model."""

import dagster as dg
from dagster._core.definitions.unresolved_asset_job_definition import UnresolvedAssetJobDefinition
from dagster._core.execution.backfill import BulkActionsFilter, BulkActionStatus

from aml_pipeline.assets.instance import AUTOMATION_TAG, UNFINISHED, close_abandoned_runs
from aml_pipeline.assets.jobs import INGEST, job_for, keys_of
from aml_pipeline.extracts.ledger import arrivals, is_current, reading_settings
from aml_pipeline.home import Home
from aml_pipeline.planning.inventory import Inventory
from aml_pipeline.planning.planner import Work
from aml_pipeline.register.routine import daily_planner, is_ready_to_fit, months_without_model
from aml_pipeline.store.locks import is_held
from aml_pipeline.store.partitions import digest

RUN_LOCK = "aml-run"
"""Held by `aml run` from its first Dagster run to its last."""


def new_files_sensor(loaded: Home, jobs: list[UnresolvedAssetJobDefinition]) -> dg.SensorDefinition:
    @dg.sensor(jobs=jobs, minimum_interval_seconds=5, default_status=dg.DefaultSensorStatus.RUNNING)
    def new_files(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        """Takes up each file once it has finished arriving, and scores its rows. It never fits a model."""
        home = Home.open(loaded.root)
        if _is_busy(home, context.instance):
            return dg.SkipReason("Another run is at work.")
        # A request is made once for each key, so failed work is tried again each hour, not each tick.
        hour = f"{home.now():%Y-%m-%d %H}"
        settle = home.register.automation.settle_seconds
        inventory = Inventory(home)
        settled = [(arrival.key, arrival.stamp) for arrival in arrivals(home) if arrival.has_settled(settle)]
        if (settled or inventory.ledger.generation) and not is_current(home, settle):
            key = digest(settled, reading_settings(home), inventory.ledger.generation, hour)
            return dg.RunRequest(key, job_name=INGEST, tags={AUTOMATION_TAG: "sensor"})
        planner = daily_planner(inventory)
        if work := next(planner.work(), None):
            wanted = [
                (planner.wanted(name, work.month), inventory.content(name, work.month)) for name in work.steps
            ]
            return _request(work, "sensor", digest(work, wanted, hour))
        return dg.SkipReason("Every file is scored.")

    return new_files


def retraining_schedule(loaded: Home, job: UnresolvedAssetJobDefinition) -> dg.ScheduleDefinition:
    @dg.schedule(
        # The hourly ticks wait for a late file, and catch up after downtime. They skip when no model is due.
        ["0 0 1 * *", "30 * * * *"],
        job=job,
        execution_timezone=loaded.settings.home.time_zone,
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )
    def monthly_retraining(context: dg.ScheduleEvaluationContext) -> list[dg.RunRequest] | dg.SkipReason:
        """Fits each month's model once the old month's last day has arrived, or the wait is over."""
        home = Home.open(loaded.root)
        if _is_busy(home, context.instance, {AUTOMATION_TAG: "schedule"}):
            return dg.SkipReason("Another run is at work.")
        if not is_current(home):
            return dg.SkipReason("Waiting for the sensor to take in the inbox.")
        inventory = Inventory(home)
        missing = months_without_model(inventory)
        due = [month for month in missing if is_ready_to_fit(inventory, month)]
        if not due:
            return dg.SkipReason("Waiting for the old month's last file." if missing else "No model is due.")
        planner = daily_planner(inventory)
        runs = {work.month: work for work in planner.work() if work.month and work.month <= due[-1]}
        everything = tuple(name for name, step in planner.steps.items() if step.monthly)
        runs |= {month: Work(month, everything) for month in due}
        return [_request(runs[month], "schedule", month) for month in sorted(runs)]

    return monthly_retraining


def _request(work: Work, by: str, key: str) -> dg.RunRequest:
    return dg.RunRequest(
        key,
        job_name=job_for(work),
        partition_key=work.month,
        asset_selection=keys_of(work),
        tags={AUTOMATION_TAG: by},
    )


def _is_busy(home: Home, instance: dg.DagsterInstance, tags: dict[str, str] | None = None) -> bool:
    """Whether `aml run`, a backfill or a run with these tags is at work."""
    close_abandoned_runs(home, instance)
    return bool(
        is_held(home, RUN_LOCK)
        or instance.get_runs_count(dg.RunsFilter(statuses=UNFINISHED, tags=tags))
        or instance.get_backfills(BulkActionsFilter(statuses=[BulkActionStatus.REQUESTED]), limit=1)
    )
