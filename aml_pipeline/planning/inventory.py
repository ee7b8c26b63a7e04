"""What the store holds at one moment."""

from functools import cached_property
from pathlib import Path
from typing import Any

from aml_pipeline.extracts.ledger import Ledger, MonthSlice
from aml_pipeline.home import Home
from aml_pipeline.months import month_of, months_between, shift
from aml_pipeline.store.partitions import Record, partition_path, read_record, stored_partitions

REGISTER_EXTRACTS = "register_extracts"
OUTCOME_EXTRACTS = "outcome_extracts"


class Inventory:
    """Reads each record once, so make a new one after anything was written."""

    def __init__(self, home: Home) -> None:
        self.home = home
        self._records: dict[tuple[str, str | None], Record | None] = {}

    @cached_property
    def ledger(self) -> Ledger:
        return Ledger.load(self.home)

    @cached_property
    def slices(self) -> dict[str, dict[str, MonthSlice]]:
        """The two extract tables, which the ledger keeps by month."""
        return {REGISTER_EXTRACTS: self.ledger.months, OUTCOME_EXTRACTS: self.ledger.outcome_months}

    @cached_property
    def calendar(self) -> list[str]:
        """Every month that has a partition in Dagster."""
        register = self.home.settings.register_
        if register is None:
            return []
        running = month_of(self.home.now())
        return months_between(register.first_month, min(register.last_month or running, running))

    @cached_property
    def horizon(self) -> list[str]:
        """The months to the last with rows, or to the running month if that comes next."""
        with_rows = [month for month in self.calendar if month in self.ledger.months]
        if not with_rows:
            return []
        following = shift(with_rows[-1], 1)
        last = following if following == month_of(self.home.now()) else with_rows[-1]
        return [month for month in self.calendar if month <= last]

    def record(self, table: str, month: str | None = None) -> Record | None:
        if (table, month) not in self._records:
            self._records[table, month] = read_record(partition_path(self.home, table, month))
        return self._records[table, month]

    def facts(self, table: str, month: str | None = None) -> dict[str, Any]:
        record = self.record(table, month)
        return record.facts if record else {}

    def content(self, table: str, month: str | None) -> str:
        """Empty for a partition that is missing or idle."""
        if table in self.slices:
            found = self.slices[table].get(month or "")
            return found.digest if found else ""
        record = self.record(table, month)
        return record.content if record else ""

    def path(self, table: str, month: str | None = None) -> Path:
        if table in self.slices:
            return self.slices[table][month or ""].path
        return partition_path(self.home, table, month)

    def filled(self, table: str) -> dict[str, Path]:
        """The table's partitions that hold rows, by month; "all" for a table without months."""
        return {
            name: path
            for name, path in stored_partitions(self.home, table).items()
            if name in (*self.calendar, "all") and (record := self.record(table, name)) and record.rows
        }
