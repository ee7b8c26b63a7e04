"""The settings of a home: one typed model of `aml.toml`."""

import os
from zoneinfo import available_timezones

from pydantic import Field, field_validator

from aml_pipeline.config.alerts import AlertSettings
from aml_pipeline.config.extracts import FileSettings
from aml_pipeline.config.models import ModelSettings
from aml_pipeline.config.register import RegisterSettings
from aml_pipeline.config.section import Section


class HomeSettings(Section):
    """The deployment as a whole."""

    time_zone: str = "UTC"
    """Times without an offset are in this zone, and all others are brought to it."""
    share_with_group: str | None = None
    """A Unix group that may read the outputs and the catalog. Default: the owner alone."""
    synthetic: bool = False
    """Marks a demo home. Its reports say that their figures are no evidence of quality."""
    dagster_port: int = Field(3000, ge=1, le=65535)
    """Where `aml ui` serves Dagster, on loopback."""
    mlflow_port: int = Field(5000, ge=1, le=65535)
    """Where `aml ui` serves MLflow, on loopback."""

    @field_validator("time_zone")
    @classmethod
    def _is_known(cls, zone: str) -> str:
        if zone != "UTC" and zone not in available_timezones():
            raise ValueError(f'{zone!r} is not a time zone; write one like "Asia/Almaty"')
        return zone


class ComputeSettings(Section):
    """What one run may use."""

    threads: int = Field(min(os.cpu_count() or 1, 8), ge=1)
    """Threads for each library; by default the cores, 8 at most. Scores repeat at a fixed number."""
    memory_gb: float = Field(3, ge=0.25)
    """DuckDB's memory, beyond which it spills into the home. It also sizes the portions that are scored."""
    seed: int = Field(0, ge=0, lt=2**31)
    """Seeds sampling, walks and fits."""


class Settings(Section):
    """All of `aml.toml`."""

    home: HomeSettings = HomeSettings()
    compute: ComputeSettings = ComputeSettings()
    files: FileSettings = FileSettings()
    models: ModelSettings = ModelSettings()
    register_: RegisterSettings | None = Field(None, alias="register")
    alerts: AlertSettings | None = None
