"""The cells of a history: its directions and types, as the labelled alerts have them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

MOST_TYPES = 8
"""Rarer types count only in the cells of all transactions and of a direction."""


class Cell(NamedTuple):
    """None stands for any."""

    name: str
    incoming: bool | None
    kind: int | None


@dataclass(frozen=True)
class Layout:
    types: Sequence[str]
    """A transaction's `kind` is its type's position here, or the length for any other type."""
    cash_kinds: Sequence[int]
    has_directions: bool
    is_index: bool
    whole_days: bool
    """Whether an alert dated at midnight knows of that whole day."""

    @cached_property
    def cells(self) -> list[Cell]:
        """All transactions first, then by direction, by type and by both."""
        directions = {"incoming": True, "outgoing": False} if self.has_directions else {}
        kinds = dict(enumerate(self.types))
        return [
            Cell("all", None, None),
            *(Cell(word, incoming, None) for word, incoming in directions.items()),
            *(Cell(f"all {name}", None, kind) for kind, name in kinds.items()),
            *(
                Cell(f"{word} {name}", incoming, kind)
                for kind, name in kinds.items()
                for word, incoming in directions.items()
            ),
        ]

    @property
    def finest_cells(self) -> list[str]:
        """The name of each `2 * kind + is_incoming`."""
        words = ("outgoing", "incoming") if self.has_directions else ("all", "incoming")
        others = " of other types" if self.types else ""
        return [word + name for name in (*(f" {name}" for name in self.types), others) for word in words]
