"""The steps of every job that a home's settings map."""

from aml_pipeline.home import Home
from aml_pipeline.planning.step import Step
from aml_pipeline.register.steps import register_steps
from aml_pipeline.triage.steps import alert_steps


def all_steps(home: Home) -> list[Step]:
    register = register_steps(home) if home.settings.register_ else []
    return register + (alert_steps(home) if home.settings.alerts else [])
