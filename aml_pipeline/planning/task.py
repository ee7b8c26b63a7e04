"""What a step's function is given, and what it returns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from aml_pipeline.config.register import RegisterSettings
from aml_pipeline.home import Home
from aml_pipeline.months import Span, span_of
from aml_pipeline.planning.inventory import Inventory
from aml_pipeline.planning.step import Step
from aml_pipeline.store.engine import Connection, bind, define

if TYPE_CHECKING:
    from pandas import DataFrame

    from aml_pipeline.graph.embedding import Embedding
    from aml_pipeline.reports.charts import Chart

NOTHING = "select cast(null as varchar) as row_key where false"


@dataclass(frozen=True)
class Orchestration:
    """What only the orchestrator can supply."""

    run_url: str = ""
    embed_elsewhere: Callable[["DataFrame", int], "Embedding"] | None = None
    """Runs Node2Vec in another interpreter, given the edges and a seed."""


@dataclass(frozen=True)
class Result:
    query: str = NOTHING
    facts: dict[str, Any] = field(default_factory=dict)
    """Recorded with the partition and shown in Dagster: never a party or free text."""
    remarks: dict[str, Any] = field(default_factory=dict)
    """Like facts, but they may differ between two equal runs, as times and links do."""
    charts: Sequence["Chart"] = ()
    deferred: bool = False
    """The step could not do its work yet, and stays stale."""


@dataclass(frozen=True)
class Task:
    step: Step
    month: str
    """Empty for a step without months."""
    fingerprint: str
    inventory: Inventory
    connection: Connection
    orchestration: Orchestration
    kept: dict[str, str] = field(default_factory=dict)
    """The queries behind the tables that `keep` made, for lineage."""

    @property
    def home(self) -> Home:
        return self.inventory.home

    @property
    def register(self) -> RegisterSettings:
        return self.home.register

    @property
    def span(self) -> Span:
        return span_of(self.month)

    def paths(self, table: str) -> list[Path]:
        """The files of an input, in the months that the step declares. Empty ones only for their columns."""
        months = [
            month
            for source, month in self.step.inputs(self.inventory, self.month or None)
            if source.table == table and self.inventory.content(table, month)
        ]
        filled = [month for month in months if not (r := self.inventory.record(table, month)) or r.rows]
        return [self.inventory.path(table, month) for month in filled or months]

    def bind(self, *tables: str) -> None:
        """Makes inputs readable in SQL under their own names."""
        for table in tables:
            bind(self.connection, table, self.paths(table))

    def keep(self, name: str, query: str) -> None:
        """Works a query out once, for those that follow to read by name."""
        self.connection.execute(f"create or replace temporary table {name} as {query}")
        self.kept[name] = query

    def name(self, name: str, query: str) -> None:
        """The same for a query that is read once, and so need not be held."""
        define(self.connection, name, query)
        self.kept[name] = query

    def derivation(self, query: str) -> str:
        """The query as one statement over the step's inputs."""
        stages = ",\n\n".join(f"{name} as (\n{text}\n)" for name, text in self.kept.items())
        return f"with {stages}\n\nselect * from (\n{query}\n)" if stages else query

    def facts(self, table: str) -> dict[str, Any]:
        """Those of the input's partition for the same month."""
        return self.inventory.facts(table, self.month)

    def frame(self, query: str) -> "DataFrame":
        return self.connection.execute(query).df()
