"""Compares stored fingerprints with those that the inputs, settings and code call for."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from aml_pipeline.planning.inventory import Inventory
from aml_pipeline.planning.step import Step


class Work(NamedTuple):
    """One Dagster run: the stale steps of a month, or those without months."""

    month: str | None
    steps: tuple[str, ...]


class Planner:
    """`kept` marks partitions to take as they are, such as a model that went live."""

    def __init__(
        self,
        inventory: Inventory,
        steps: Sequence[Step],
        kept: Callable[[Step, str | None], bool] = lambda step, month: False,
    ) -> None:
        self.inventory = inventory
        self.steps = {step.name: step for step in steps}
        self._kept = kept
        self._wanted: dict[tuple[str, str | None], str] = {}

    def wanted(self, name: str, month: str | None) -> str:
        """The fingerprint that the partition should have."""
        if (name, month) not in self._wanted:
            step = self.steps[name]
            if self._kept(step, month):
                fingerprint = self._stored(name, month)
            else:
                fingerprint = step.fingerprint(self.inventory, month, self._coming_content)
            self._wanted[name, month] = fingerprint
        return self._wanted[name, month]

    def is_stale(self, name: str, month: str | None) -> bool:
        return self.wanted(name, month) != self._stored(name, month)

    def work(self) -> Iterator[Work]:
        """In the order to run it. Later entries may prove needless, so plan again after each."""
        for month in (*self.inventory.calendar, None):
            stale: list[str] = []
            for name, step in self.steps.items():
                if step.monthly == (month is not None) and self.is_stale(name, month):
                    stale.append(name)
                    if step.plans_rest:
                        break
            if stale:
                yield Work(month, tuple(stale))

    def _stored(self, name: str, month: str | None) -> str:
        record = self.inventory.record(name, month)
        return record.fingerprint if record else ""

    def _coming_content(self, table: str, month: str | None) -> str:
        # What a stale partition will hold is unknown, so whatever reads it counts as stale too.
        if table in self.steps and self.is_stale(table, month):
            return self.wanted(table, month)
        return self.inventory.content(table, month)
