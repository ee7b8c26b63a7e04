"""Where a home keeps the settings, models and results of alert triage."""

from pathlib import Path

from aml_pipeline.config.alerts import AlertSettings
from aml_pipeline.errors import Refusal
from aml_pipeline.home import Home

EXPERIMENT = "alerts"
"""The MLflow experiment."""
SYNTHETIC = (
    "These alerts are synthetic. Their figures show that the product runs, and are no evidence of quality."
)


def alert_settings(home: Home) -> AlertSettings:
    if home.settings.alerts is None:
        raise Refusal(f"{home.root / 'aml.toml'} has no [alerts] table. Add one, or try `aml alerts demo`.")
    return home.settings.alerts


def outputs(home: Home) -> Path:
    return home.outputs / "alerts"


def model_folder(home: Home, version: str) -> Path:
    return home.store / "alert_models" / version


def accepted_recipe_file(home: Home) -> Path:
    return home.store / "alert_study" / "recipe.json"
