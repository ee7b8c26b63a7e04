"""The jobs, and how planned work maps to them."""

from collections.abc import Sequence

import dagster as dg
from dagster._core.definitions.unresolved_asset_job_definition import UnresolvedAssetJobDefinition

from aml_pipeline.assets.extracts import extract_tables
from aml_pipeline.home import Home
from aml_pipeline.planning.planner import Work
from aml_pipeline.planning.step import Step

INGEST, MONTH, RESULTS = "ingest", "register_month", "results"


def jobs_of(home: Home, steps: Sequence[Step]) -> list[UnresolvedAssetJobDefinition]:
    parts = {
        INGEST: ("Takes in the inboxes.", extract_tables(home) if home.settings.register_ else []),
        MONTH: ("One month, from its transactions to its worklist.", [s.name for s in steps if s.monthly]),
        RESULTS: ("The tables and reports that have no months.", [s.name for s in steps if not s.monthly]),
    }
    return [
        dg.define_asset_job(name, dg.AssetSelection.assets(*tables), description=description)
        for name, (description, tables) in parts.items()
        if tables
    ]


def job_for(work: Work) -> str:
    return MONTH if work.month else RESULTS


def keys_of(work: Work) -> list[dg.AssetKey]:
    return [dg.AssetKey(name) for name in work.steps]
