"""What Dagster shows of a partition: facts, links, plots, columns, their lineage and the query."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import dagster as dg

from aml_pipeline.home import Home
from aml_pipeline.planning.execution import Outcome
from aml_pipeline.planning.step import Step
from aml_pipeline.store.engine import Connection, scan
from aml_pipeline.store.files import write_json
from aml_pipeline.store.partitions import Record, digest, partition_path
from aml_pipeline.store.sql import render
from aml_pipeline.tracking.location import at_present_port

_NOT_SHOWN = ("checks", "input_digests")


def table_schema(descriptions: Mapping[str, str], types: Mapping[str, str] | None = None) -> dg.TableSchema:
    """The stored columns once their `types` are known; until then, the declared ones."""
    columns = types or dict.fromkeys(descriptions, "")
    return dg.TableSchema(
        [dg.TableColumn(name, kind, descriptions.get(name)) for name, kind in columns.items()]
    )


def materialisation(
    home: Home, step: Step, month: str | None, outcome: Outcome, connection: Connection
) -> dg.MaterializeResult:
    record, path = outcome.record, partition_path(home, step.name, month)
    metadata: dict[str, Any] = {
        name: _value(home, fact) for name, fact in record.facts.items() if name not in _NOT_SHOWN
    }
    metadata |= {"dagster/row_count": record.rows, "path": str(path.relative_to(home.root))}
    metadata |= {
        chart.alt.partition(". ")[0]: dg.MetadataValue.md(chart.markdown) for chart in outcome.charts
    }
    if record.rows:
        types = {
            name: kind for name, kind, *_ in connection.execute(f"describe from {scan([path])}").fetchall()
        }
        metadata |= {
            "fingerprint": record.fingerprint,
            "dagster/column_schema": table_schema(step.columns, types),
        }
        if outcome.query and "duckdb" in step.kinds:
            metadata["query"] = dg.MetadataValue.md(f"~~~~~~sql\n{outcome.query}\n~~~~~~")
        if "duckdb" in step.kinds and (
            lineage := _lineage(home, step, list(types), outcome.query, connection)
        ):
            metadata["dagster/column_lineage"] = dg.TableColumnLineage(
                {
                    column: [dg.TableColumnDep(table, source) for table, source in sources]
                    for column, sources in lineage.items()
                }
            )
    return dg.MaterializeResult(
        asset_key=step.name, metadata=metadata, data_version=dg.DataVersion(record.content or "idle")
    )


def check_results(step: Step, month: str | None, record: Record) -> Iterator[dg.AssetCheckResult]:
    for check in step.checks:
        found = record.facts.get("checks", {}).get(
            check.name, {"passed": True, "message": "Nothing to check."}
        )
        yield dg.AssetCheckResult(
            asset_key=step.name,
            check_name=check.name,
            passed=found["passed"],
            description=found["message"],
            severity=dg.AssetCheckSeverity.ERROR if check.blocking else dg.AssetCheckSeverity.WARN,
            metadata={"month": month} if month else {},
        )


def _value(home: Home, fact: object) -> object:
    is_link = isinstance(fact, str) and fact.startswith("http://")
    return dg.MetadataValue.url(at_present_port(home, str(fact))) if is_link else fact


def _lineage(
    home: Home, step: Step, columns: list[str], query: str | None, connection: Connection
) -> dict[str, list[list[str]]]:
    """Traced once for all months, since their queries differ in dates alone."""
    inputs = sorted(source.table for source in step.reads)
    cached = home.scratch / "lineage" / f"{digest(step.name, step.code_version, columns, inputs)}.json"
    if query and not cached.exists():
        from aml_pipeline.store.lineage import column_lineage

        traced = column_lineage(query, dict(connection.execute(render("temporary_columns")).fetchall()))
        write_json(
            cached, {name: sorted(s for s in found if s[0] in inputs) for name, found in traced.items()}
        )
    return json.loads(cached.read_text(encoding="utf-8")) if cached.exists() else {}
