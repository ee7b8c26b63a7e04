"""The study of alert triage: a job of its own, which "Materialize all" leaves out."""

import dagster as dg

from aml_pipeline.assets.factory import progress, working_connection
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

        with working_connection(context) as connection:
            summary = run_study(home, connection, run_url(home, context.run.run_id), report)
        context.add_output_metadata(summary | {"mlflow": dg.MetadataValue.url(summary["mlflow"])})

    @dg.job(name=ALERT_STUDY)
    def study() -> None:
        """Searches for a recipe, which `alert_model` then takes up; runs the grid; writes the report."""
        search_and_grid()

    return study
