"""The hold-out study: jobs of their own, which "Materialize all" leaves out."""

import logging
from collections.abc import Iterator

import dagster as dg

from aml_pipeline.assets.factory import orchestration_of, working_connection
from aml_pipeline.home import Home

STUDY, STUDY_WITH_PAPER_RECIPE = "study", "study_with_paper_recipe"
progress = logging.getLogger("aml_pipeline.study")


def study_jobs(home: Home) -> list[dg.JobDefinition]:
    register = home.settings.register_
    if not (register and register.has_labels):
        return []
    return [
        _job(home, STUDY, "Compares estimators and inputs on a 70/15/15 split, in outputs/study.html."),
        _job(home, STUDY_WITH_PAPER_RECIPE, "The study, with the paper's much slower recipe beside ours."),
    ]


def _job(home: Home, name: str, description: str) -> dg.JobDefinition:
    @dg.op(name=f"run_{name}", out=dg.Out(dg.Nothing), required_resource_keys={"duckdb", "store"})
    def fit_and_report(context: dg.OpExecutionContext) -> Iterator[dg.Output[None]]:
        """Makes each fit that the store lacks, so a second run resumes the first."""
        from aml_pipeline.study.running import run_study

        def tell(line: str) -> None:
            context.log.info(line)
            progress.info(line)

        with working_connection(context) as connection:
            both = name == STUDY_WITH_PAPER_RECIPE
            run = run_study(home, connection, orchestration_of(context, home), tell, both_recipes=both)
        tell("done")
        yield dg.Output(
            None, metadata={"report": "outputs/study.html", "mlflow": dg.MetadataValue.url(run.url)}
        )

    @dg.job(name=name, description=description)
    def study() -> None:
        fit_and_report()

    return study
