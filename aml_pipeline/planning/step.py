"""A step makes one table of the store. Its declaration is all that the planner and Dagster know of it."""

import hashlib
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from pathlib import Path

from aml_pipeline.months import month_of, shift, start_of
from aml_pipeline.planning.inventory import Inventory
from aml_pipeline.store.partitions import digest
from aml_pipeline.store.sql import SQL_FOLDER

_PACKAGE = Path(__file__).parent.parent


@dataclass(frozen=True)
class Input:
    """A table that a step reads, and which of its months, counted from the step's own."""

    table: str
    first: int | None = 0
    """None reads from the beginning."""
    last: int = 0
    optional: bool = False
    """The step can do without partitions that were never made."""
    monthly: bool = True
    days_back: int = 0
    """Reaches this much further back than the start of `first`."""

    def months(self, inventory: Inventory, month: str | None) -> list[str | None]:
        if not self.monthly:
            return [None]
        known = sorted(inventory.slices.get(self.table, inventory.calendar))
        if month is None:
            return list(known)
        earliest = ""
        if self.first is not None:
            earliest = month_of(start_of(shift(month, self.first)) - timedelta(days=self.days_back))
        return [candidate for candidate in known if earliest <= candidate <= shift(month, self.last)]


@dataclass(frozen=True)
class Check:
    """An asset check. The step reports it under `facts["checks"][name]`, made by `verdict`."""

    name: str
    description: str
    blocking: bool = False


def verdict(passed: bool, message: str) -> dict[str, object]:
    return {"passed": passed, "message": message}


@dataclass(frozen=True)
class Step:
    name: str
    description: str
    group: str
    build: str
    """`module:function`, imported when it runs. It takes a `Task` and returns a `Result`."""
    sources: tuple[str | Path, ...]
    """The code that decides its result: files, or patterns inside the package or under `sql/`.
    A query brings the files that it imports or includes."""
    reads: tuple[Input, ...]
    columns: Mapping[str, str]
    """What each column means."""
    kinds: tuple[str, ...] = ("duckdb", "parquet")
    settings: Callable[[Inventory, str], object] = lambda inventory, month: None
    """Whatever else decides its result for a month."""
    idle: Callable[[Inventory, str], str | None] = lambda inventory, month: None
    """Why the step has nothing to do in a month, if so."""
    monthly: bool = True
    fitted: bool = False
    """Part of fitting a month's model, which automation does only once."""
    plans_rest: bool = False
    """Its result decides which of the month's later steps have work, so they wait for it."""
    in_month_order: bool = False
    """It numbers or issues something, so its months run one after another, the earliest first."""
    bundle: str | None = None
    """Steps that name the same bundle are one subsettable multi-asset."""
    checks: tuple[Check, ...] = ()
    volatile_columns: tuple[str, ...] = ()
    """Columns whose changes leave later steps fresh."""

    @property
    def code_version(self) -> str:
        return code_version(self.sources)

    def inputs(self, inventory: Inventory, month: str | None) -> Iterator[tuple[Input, str | None]]:
        for source in self.reads:
            for source_month in source.months(inventory, month):
                yield source, source_month

    def fingerprint(
        self, inventory: Inventory, month: str | None, content: Callable[[str, str | None], str]
    ) -> str:
        """Of the inputs' `content`, the settings and the code. Empty where the step is idle."""
        if self.idle(inventory, month or ""):
            return ""
        inputs = [
            (source.table, source_month, found)
            for source, source_month in self.inputs(inventory, month)
            if (found := content(source.table, source_month))
        ]
        return digest(self.name, month, self.code_version, self.settings(inventory, month or ""), inputs)


@cache
def code_version(sources: tuple[str | Path, ...]) -> str:
    code = b"".join(_with_what_it_imports(file) for source in sources for file in _files(source))
    return hashlib.sha256(code).hexdigest()[:12]


def _with_what_it_imports(file: Path) -> bytes:
    code = file.read_bytes()
    imported = re.findall(rb'{% (?:import|include) "([^"]+)"', code) if file.suffix == ".sql" else []
    return code + b"".join(_with_what_it_imports(SQL_FOLDER / name.decode()) for name in imported)


def _files(source: str | Path) -> list[Path]:
    if isinstance(source, Path):
        return [source]
    root = SQL_FOLDER.parent if source.startswith("sql/") else _PACKAGE
    # A pattern that matches nothing comes back as it is, and fails when it is read.
    return sorted(root.glob(source)) or [root / source]
