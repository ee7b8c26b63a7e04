"""A home's assets, jobs and automation as one set of Dagster definitions."""

import dagster as dg
from dagster_duckdb import DuckDBResource

from aml_pipeline import services
from aml_pipeline.assets.alert_study import alert_study_job
from aml_pipeline.assets.automation import new_files_sensor, retraining_schedule
from aml_pipeline.assets.extracts import extracts_asset
from aml_pipeline.assets.factory import assets_of
from aml_pipeline.assets.instance import store_resource
from aml_pipeline.assets.jobs import MONTH, jobs_of
from aml_pipeline.assets.study import study_jobs
from aml_pipeline.home import Home
from aml_pipeline.pipelines import all_steps
from aml_pipeline.store.engine import engine_config


def definitions_of(home: Home) -> dg.Definitions:
    steps = all_steps(home)
    assets, jobs = assets_of(home, steps), jobs_of(home, steps)
    sensors, schedules = [], []
    if register := home.settings.register_:
        assets.append(extracts_asset(home))
        sensors.append(new_files_sensor(home, jobs))
        if register.has_labels:
            schedules.append(retraining_schedule(home, next(job for job in jobs if job.name == MONTH)))
    return dg.Definitions(
        assets=assets,
        jobs=[*jobs, *study_jobs(home), *([alert_study_job(home)] if home.settings.alerts else [])],
        sensors=sensors,
        schedules=schedules,
        resources={
            "duckdb": DuckDBResource(database=":memory:", connection_config=engine_config(home)),
            "store": store_resource(home),
        },
        executor=_executor(home),
    )


def _executor(home: Home) -> dg.ExecutorDefinition:
    if services.address(services.BROKER):
        from aml_pipeline.assets.cluster import celery_executor

        return celery_executor(home)
    # Each step uses all the threads that it may, and a process for each would reload every library.
    return dg.in_process_executor


def definitions_without_home(advice: str) -> dg.Definitions:
    @dg.asset(description=f"{advice} Then reload the definitions.", group_name="start_here")
    def no_home_yet() -> None:
        raise dg.Failure(advice, allow_retries=False)

    return dg.Definitions(assets=[no_home_yet])
