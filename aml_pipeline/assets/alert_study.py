"""The study of alert triage: a job of its own, which "Materialize all" leaves out."""

from contextlib import closing

import dagster as dg
from dagster_duckdb import DuckDBResource

from aml_pipeline.assets.factory import plain_refusals, progress
from aml_pipeline.assets.instance import run_url
from aml_pipeline.home import Home

ALERT_STUDY = "alert_study"


def alert_study_job(home: Home) -> dg.JobDefinition:
    @dg.op(required_resource_keys={"duckdb", "store"})
    def search_and_grid(context: dg.OpExecutionContext) -> None:
        from aml_pipeline.triage.study import run_study

        def report(line: str) -> None:
            context.log.info(line)
            progress.info(line)

        duckdb: DuckDBResource = context.resources.duckdb
        with plain_refusals(), duckdb.get_connection() as connection, closing(connection):
            connection.execute("set enable_progress_bar = false")
            summary = run_study(home, connection, run_url(home, context.run.run_id), report)
        context.add_output_metadata(summary | {"mlflow": dg.MetadataValue.url(summary["mlflow"])})

    @dg.job(name=ALERT_STUDY)
    def study() -> None:
        """Searches for a recipe, which `alert_model` then takes up; runs the grid; writes the report."""
        search_and_grid()

    return study
