"""What a feature family declares."""

import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from aml_pipeline.config.register import RegisterSettings
from aml_pipeline.features.wording import first_that_fits
from aml_pipeline.months import Span
from aml_pipeline.store.sql import SQL_FOLDER, render

if TYPE_CHECKING:
    from aml_pipeline.store.engine import Connection

_ROWS, _MEASURES = "measured_rows", "measures"


@dataclass(frozen=True)
class Feature:
    """One column of a family's table: VARCHAR if categorical, else FLOAT."""

    name: str
    description: str
    categorical: bool
    topic: str
    raw_input: str | None = None
    """For a report field, the entry of `[register.features] drop` that removes it."""


@dataclass(frozen=True)
class Topic:
    """Related features, which together make one reason."""

    name: str
    descriptions: Mapping[str, str]
    """Each feature's description, by its name."""
    wordings: tuple[str, ...]
    """From the most telling to one that needs no value; see `wording.first_that_fits`."""
    categorical: frozenset[str] = frozenset()
    raw_inputs: Mapping[str, str] = field(default_factory=dict)

    @property
    def columns(self) -> list[str]:
        return list(self.descriptions)

    def phrase(self, row: Mapping[str, Any]) -> str:
        """One plain clause with the row's numbers."""
        return first_that_fits(self.wordings, row)


def _nothing_lacking(register: RegisterSettings) -> list[str]:
    return []


def _nothing_to_prepare(connection: "Connection", register: RegisterSettings, span: Span, seed: int) -> None:
    pass


@dataclass(frozen=True)
class Family:
    """Features that one query computes, `sql/register/features/<name>.sql`."""

    name: str
    description: str
    lookback_days: int
    """Days of `transactions` before a span that its query reads."""
    topics: Callable[[RegisterSettings], list[Topic]]
    """Its features, in groups."""
    settings: Callable[[RegisterSettings], dict[str, Any]]
    """All that it reads of the settings, as JSON. Its query is rendered from this and nothing else."""
    label_lookback_days: int | None = None
    """Days of `labels`, by `known_at`, before a span that its query reads. None if it reads none."""
    roles: tuple[str, ...] = ()
    """The roles without which it is left out."""
    parts_left_out: Callable[[RegisterSettings], list[str]] = _nothing_lacking
    make_tables: Callable[["Connection", RegisterSettings, Span, int], None] = _nothing_to_prepare
    """Makes the tables that its query needs and SQL alone cannot make."""
    measures: str | None = None
    """A module of `measures/`. The query then gives the rows that this module takes the features from."""
    helper_queries: tuple[str, ...] = ()
    """Further files of its folder that it renders."""

    def features(self, register: RegisterSettings) -> list[Feature]:
        return [
            Feature(name, description, name in topic.categorical, topic.name, topic.raw_inputs.get(name))
            for topic in self.topics(register)
            for name, description in topic.descriptions.items()
        ]

    def prepare(
        self, connection: "Connection", register: RegisterSettings, span: Span, seed: int
    ) -> dict[str, str]:
        """Call it before the query. It returns, as SQL for the lineage, how the measures came about."""
        self.make_tables(connection, register, span, seed)
        if not self.measures:
            return {}
        from aml_pipeline.features.measures.reports import measure

        rows, features = self._own_query(register, span), self.features(register)
        take = pkgutil.resolve_name(f"aml_pipeline.features.measures.{self.measures}:measures")
        table, inputs = measure(connection, rows, span.start, take, [feature.name for feature in features])
        connection.register(_MEASURES, table)
        lineage = render("register/features/measures_lineage", features=features, inputs=inputs, source=_ROWS)
        return {_ROWS: rows, _MEASURES: lineage}

    def query(self, register: RegisterSettings, span: Span) -> str:
        """SQL for `row_key` and the features of the span's rows, over `transactions` and `labels`."""
        if self.measures:
            return render("register/features/measured", features=self.features(register), table=_MEASURES)
        return self._own_query(register, span)

    def _own_query(self, register: RegisterSettings, span: Span) -> str:
        return render(
            f"register/features/{self.name}",
            span=span,
            features=self.features(register),
            **self.settings(register),
        )

    @property
    def sources(self) -> list[Path]:
        """Its SQL files, and the code of its measures."""
        folder = SQL_FOLDER / "register" / "features"
        queries = (self.name, *self.helper_queries, *(["measured"] if self.measures else []))
        return [
            *(folder / f"{name}.sql" for name in queries),
            *(sorted((Path(__file__).parent / "measures").glob("*.py")) if self.measures else ()),
        ]
