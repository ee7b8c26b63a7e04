"""A home: the folder of one deployment, and its settings."""

import os
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

from aml_pipeline.config import Settings
from aml_pipeline.config.loading import load_settings
from aml_pipeline.config.register import RegisterSettings
from aml_pipeline.errors import Refusal

FORMAT_VERSION = 1
"""The layout of the store. A release that changes it must migrate older homes."""


def locate(folder: str | Path | None = None) -> Path:
    return Path(folder or os.environ.get("AML_HOME") or "aml-home").resolve()


@dataclass(frozen=True)
class Home:
    root: Path
    settings: Settings

    @classmethod
    def open(cls, folder: str | Path | None = None) -> "Home":
        """Reads the settings and writes nothing."""
        root = locate(folder)
        if not (root / "aml.toml").exists():
            raise Refusal(
                f"There is no home at {root} yet. Make one with `aml demo` (synthetic data) or "
                "`aml init FILE` (your own), or point --home or AML_HOME at an existing one."
            )
        home = cls(root, load_settings(root / "aml.toml"))
        stored = home.format_file.read_text().strip() if home.format_file.exists() else str(FORMAT_VERSION)
        if stored != str(FORMAT_VERSION):
            raise Refusal(
                f"The home at {root} has format {stored}, and this release reads format {FORMAT_VERSION}. "
                "It was written by a newer release: upgrade aml_pipeline."
            )
        return home

    @property
    def register(self) -> RegisterSettings:
        if self.settings.register_ is None:
            raise Refusal(f"{self.root / 'aml.toml'} has no [register] table.")
        return self.settings.register_

    @property
    def store(self) -> Path:
        return self.root / "store"

    @property
    def format_file(self) -> Path:
        return self.store / "FORMAT"

    @property
    def outputs(self) -> Path:
        return self.root / "outputs"

    @property
    def catalog(self) -> Path:
        return self.root / "catalog.duckdb"

    @property
    def scratch(self) -> Path:
        """For temporary files, caches and locks. Safe to delete while nothing runs."""
        return self.root / ".scratch"

    def now(self) -> datetime:
        """The time in the home's zone, without an offset, like every stored time."""
        return datetime.now(ZoneInfo(self.settings.home.time_zone)).replace(tzinfo=None, microsecond=0)
