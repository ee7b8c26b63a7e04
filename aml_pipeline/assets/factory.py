"""Turns steps into Dagster assets. An asset runs its step and reports what the step found."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import partial

import dagster as dg
from dagster_duckdb import DuckDBResource

from aml_pipeline.assets.instance import run_url
from aml_pipeline.assets.metadata import check_results, materialisation, table_schema
from aml_pipeline.errors import Refusal
from aml_pipeline.home import Home
from aml_pipeline.months import shift
from aml_pipeline.planning.execution import materialise
from aml_pipeline.planning.step import Input, Step
from aml_pipeline.planning.task import Orchestration
from aml_pipeline.store.engine import Connection

progress = logging.getLogger("aml_pipeline.progress")
Results = Iterator[dg.MaterializeResult | dg.AssetCheckResult]


def monthly_partitions(home: Home) -> dg.MonthlyPartitionsDefinition:
    register = home.register
    return dg.MonthlyPartitionsDefinition(
        start_date=register.first_month,
        end_date=shift(register.last_month, 1) if register.last_month else None,
        fmt="%Y-%m",
        timezone=home.settings.home.time_zone,
        # The running month is a partition too.
        end_offset=1,
    )


def assets_of(home: Home, steps: Sequence[Step]) -> list[dg.AssetsDefinition]:
    bundles: dict[str, list[Step]] = {}
    for step in steps:
        bundles.setdefault(step.bundle or step.name, []).append(step)
    monthly = {step.name for step in steps if step.monthly}
    return [_asset(home, name, bundle, monthly) for name, bundle in bundles.items()]


@contextmanager
def plain_refusals() -> Iterator[None]:
    """A refusal fails the step with its message, and is not retried."""
    try:
        yield
    except Refusal as refusal:
        # A file's refusal may quote a cell, which must stay out of Dagster.
        cause = getattr(refusal, "safe", str(refusal))
        raise dg.Failure(cause, metadata={"refused": True}, allow_retries=False) from None


@contextmanager
def working_connection(context: dg.AssetExecutionContext | dg.OpExecutionContext) -> Iterator[Connection]:
    duckdb: DuckDBResource = context.resources.duckdb
    # The resource does not close its connection after an error.
    with plain_refusals(), duckdb.get_connection() as connection, closing(connection):
        connection.execute("set enable_progress_bar = false")
        yield connection


def _asset(home: Home, name: str, steps: list[Step], monthly: set[str]) -> dg.AssetsDefinition:
    partitions = monthly_partitions(home) if steps[0].monthly else None
    # Dagster takes one mapping for each input of a multi-asset, so the widest stands for all.
    reads = sorted((source for step in steps for source in step.reads), key=_months_back)
    mappings = {s.table: _mapping(s, partitions) for s in reads if partitions and s.table in monthly}

    @dg.multi_asset(
        name=name,
        specs=[
            dg.AssetSpec(
                step.name,
                description=step.description,
                group_name=step.group,
                kinds=set(step.kinds),
                code_version=step.code_version,
                partitions_def=partitions,
                deps=[dg.AssetDep(s.table, partition_mapping=mappings.get(s.table)) for s in step.reads],
                metadata={"dagster/column_schema": table_schema(step.columns)},
                skippable=len(steps) > 1,
            )
            for step in steps
        ],
        check_specs=[
            dg.AssetCheckSpec(
                check.name, asset=step.name, description=check.description, blocking=check.blocking
            )
            for step in steps
            for check in step.checks
        ],
        can_subset=len(steps) > 1,
        required_resource_keys={"duckdb", "store"},
    )
    def make(context: dg.AssetExecutionContext) -> Results:
        month = context.partition_key if partitions else None
        for step in steps:
            if dg.AssetKey(step.name) in context.selected_asset_keys:
                with working_connection(context) as connection:
                    outcome = materialise(home, step, month, connection, orchestration_of(context, home))
                    result = materialisation(home, step, month, outcome, connection)
                progress.info(step.name)
                yield result
                yield from check_results(step, month, outcome.record)

    return make


def _months_back(source: Input) -> float:
    return float("inf") if source.first is None else -source.first - source.days_back // -28


def _mapping(source: Input, partitions: dg.MonthlyPartitionsDefinition) -> dg.PartitionMapping:
    # An offset past the first month stops there. The margin covers the months that a server stays up.
    back = min(_months_back(source), partitions.get_num_partitions() + 24)
    return dg.TimeWindowPartitionMapping(start_offset=-int(back), end_offset=source.last)


def orchestration_of(context: dg.AssetExecutionContext | dg.OpExecutionContext, home: Home) -> Orchestration:
    register, elsewhere = home.settings.register_, None
    if register and register.graph.engine == "stellargraph":
        from aml_pipeline.assets.stellargraph import embed_through_pipes

        elsewhere = partial(embed_through_pipes, context, home)
    return Orchestration(run_url(home, context.run.run_id), elsewhere)
