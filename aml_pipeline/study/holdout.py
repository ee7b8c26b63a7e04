"""The register cut in three: the production samples, features and graph, at the study's cut-off."""

from dataclasses import dataclass
from datetime import datetime, time
from functools import cached_property
from pathlib import Path

import pandas as pd

from aml_pipeline.config.register import RegisterSettings
from aml_pipeline.errors import Refusal
from aml_pipeline.features.families import Family, active_families
from aml_pipeline.graph.embedding import Embedding
from aml_pipeline.months import span_of
from aml_pipeline.planning.inventory import Inventory
from aml_pipeline.planning.step import code_version
from aml_pipeline.planning.task import Orchestration
from aml_pipeline.register.embedding import embed_banks, graph_span
from aml_pipeline.register.metrics import bind_every_label
from aml_pipeline.register.tables import feature_names
from aml_pipeline.register.training import leak_audit, sampling_rate
from aml_pipeline.store.engine import Connection, bind, define
from aml_pipeline.store.partitions import digest
from aml_pipeline.store.sql import render
from aml_pipeline.study.cache import cached
from aml_pipeline.study.split import check_labels, choose_split

_GRAPH_SOURCES = (
    "graph/*.py",
    "assets/stellargraph_script.py",
    "register/embedding.py",
    "sql/register/interbank_graph.sql",
)
_ROW_SOURCES = (
    "study/holdout.py",
    "register/training.py",
    "sql/register/due_labels.sql",
    "sql/register/training_set.sql",
    "sql/study/test_features.sql",
)


@dataclass(frozen=True, eq=False)
class Rows:
    sample: pd.DataFrame
    """A training set, as a month's is."""
    test: pd.DataFrame
    """The features of `Holdout.test_rows`, in their order."""


class Holdout:
    """Its methods take settings that may differ from the home's, such as another recipe."""

    def __init__(self, inventory: Inventory, connection: Connection, orchestration: Orchestration) -> None:
        self.inventory, self.home = inventory, inventory.home
        self._connection, self._orchestration = connection, orchestration
        self._loaded: dict[str, Rows] = {}
        register = self.home.register
        for table in ("transactions", "labels"):
            if not inventory.filled(table):
                raise Refusal(f"The study needs labelled rows, and there are no {table} yet. Deliver some.")
            bind(connection, table, inventory.filled(table).values())
        self.split = split = choose_split(connection, register)
        due = render("register/due_labels", cutoff=split.test_start, due_before=split.due_before)
        self._keep("due_labels", due)
        bind_every_label(connection, inventory)
        define(connection, "scores", "select row_key, reported_at from transactions")
        today = datetime.combine(self.home.now(), time())
        self._keep("labelled_rows", render("register/labelled_scores", now=today, issued=False))
        self.parts = self._frame(render("study/parts", split=split))
        check_labels(self.parts, split, register)
        self.test_rows = self._frame(render("study/test_rows", split=split)).astype({"label": "boolean"})

    def sampling_rate(self, register: RegisterSettings) -> float:
        positives, negatives = (int(self.parts[name].sum()) for name in ("due_positives", "due_negatives"))
        return sampling_rate(positives, negatives, register)

    def fingerprint(self, register: RegisterSettings) -> str:
        """Of all that decides `rows`."""
        families = active_families(register)
        return digest(
            [self._content(table) for table in ("transactions", "labels")],
            [(_definition(family, register), code_version(tuple(family.sources))) for family in families],
            [self._content(family.name) for family in families if self._is_stored(family, register)],
            self.split,
            self.sampling_rate(register),
            self.home.settings.compute.seed,
            code_version(_ROW_SOURCES),
        )

    def rows(self, register: RegisterSettings) -> Rows:
        key, own = self.fingerprint(register), self.fingerprint(self.home.register)
        if key not in self._loaded:
            # Memory holds the home's own rows and one other set at most.
            self._loaded = {name: rows for name, rows in self._loaded.items() if name == own}
            self._loaded[key] = self._load(register)
        return self._loaded[key]

    @cached_property
    def graph_fingerprint(self) -> str:
        return digest(
            self._content("transactions"),
            self.split,
            self.home.register.graph.model_dump(),
            self.home.settings.compute.seed,
            code_version(_GRAPH_SOURCES),
        )

    @cached_property
    def embedding(self) -> Embedding:
        """Of the graph of the training part alone."""

        def make(folder: Path) -> None:
            graph = render("register/interbank_graph", span=graph_span(self.split.validation_start))
            edges = self._frame(graph)[["source", "target", "weight"]]
            embed_banks(edges, self.home, self._orchestration).save(folder)

        return Embedding.load(cached(self.home, "bank_embeddings", self.graph_fingerprint, make))

    def _load(self, register: RegisterSettings) -> Rows:
        families = active_families(register)
        for family in families:
            self._bind_family(family, register)
        sample = render(
            "register/training_set",
            families=feature_names(register),
            rate=self.sampling_rate(register),
            validation_start=self.split.validation_start,
            seed=self.home.settings.compute.seed,
        )
        self._keep("training_sample", sample)
        # Other settings let doubtful columns in on purpose.
        if register == self.home.register and not (audit := leak_audit(self._connection, register))["passed"]:
            raise Refusal(audit["message"])
        tables = {family.name: family.features(register) for family in families}
        test = self._frame(render("study/test_features", tables=tables, split=self.split))
        return Rows(self._frame("from training_sample"), test)

    def _bind_family(self, family: Family, register: RegisterSettings) -> None:
        """The monthly tables where they fit these settings; else the family's query, a month at a time."""
        if self._is_stored(family, register):
            bind(self._connection, family.name, self.inventory.filled(family.name).values())
            return
        table = f"changed_{family.name}"
        for number, span in enumerate(map(span_of, self.inventory.filled("transactions"))):
            family.prepare(self._connection, register, span, self.home.settings.compute.seed)
            query = f"from (\n{family.query(register, span)}\n)"
            if number:
                self._connection.execute(f"insert into {table} {query}")
            else:
                self._keep(table, query)
        define(self._connection, family.name, f"from {table}")

    def _is_stored(self, family: Family, register: RegisterSettings) -> bool:
        own = self.home.register
        return family in active_families(own) and _definition(family, register) == _definition(family, own)

    def _content(self, table: str) -> list[str]:
        return [self.inventory.content(table, month) for month in self.inventory.filled(table)]

    def _keep(self, name: str, query: str) -> None:
        self._connection.execute(f"create or replace temporary table {name} as {query}")

    def _frame(self, query: str) -> pd.DataFrame:
        return self._connection.execute(query).df()


def _definition(family: Family, register: RegisterSettings) -> object:
    return family.name, family.settings(register), [feature.name for feature in family.features(register)]
