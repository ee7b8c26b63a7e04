"""What a caller asks of the reader, and what it gets back."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from aml_pipeline.errors import Refusal

Kind = Literal[
    "text", "identifier", "party", "bank", "country", "time", "amount", "number", "label", "currency"
]
"""`time` gives TIMESTAMP, `amount` DECIMAL(18,4), `number` DOUBLE, `label` BOOLEAN, `currency` its rate
(by which the amounts of the row are multiplied), and the others VARCHAR."""


@dataclass(frozen=True)
class Field:
    name: str
    """The column of the result."""
    column: str | tuple[str, ...]
    """The user's column, or alternatives of which the first one present is read."""
    kind: Kind = "text"
    required: bool = True
    """Whether a file without the column is refused. Otherwise the field is null throughout."""
    empty: Literal["null", "reject", "skip"] = "null"
    """What an empty cell does: gives null, rejects its row, or makes it no row at all."""
    digits: int | None = None
    """Shorter codes of digits alone get their leading zeros back."""
    placeholders: tuple[str, ...] = ()
    """For a party, bank or country: what stands for unknown."""
    positive: tuple[str, ...] = ("1",)
    negative: tuple[str, ...] | None = None
    """A label in neither list refuses the file. Default: `0` beside `1`, else every other value."""
    rates: Mapping[str, float] = field(default_factory=dict)
    section: str = "aml.toml"
    """Where the field's settings are, for messages: `[register.columns]`."""
    remedy: str = ""
    """What else the user can do about a missing column."""

    @property
    def alternatives(self) -> tuple[str, ...]:
        return (self.column,) if isinstance(self.column, str) else self.column


@dataclass(frozen=True)
class Reading:
    rows: int
    rejected: int
    rejected_table: str
    """A view with `line`, `reason` (which quotes no cell) and `content`."""
    absent: tuple[str, ...] = ()
    """The fields, not required, that the file has no column for."""
    negatives: tuple[str, ...] = ()
    """The label values that were read as negative."""
    currency: str = ""
    """The one currency that the amounts are written with, if any."""

    @property
    def read(self) -> int:
        return self.rows + self.rejected


class FileRefusal(Refusal):
    """A whole file cannot be used. The message may quote a cell; `safe` never does."""

    def __init__(self, safe: str, detail: str, file: str = "") -> None:
        super().__init__(safe, detail)
        self.safe, self.detail, self.file = safe, detail, file

    def __str__(self) -> str:
        return f"{self.file} is refused: {self.safe}. {self.detail}"


class Unsettled(FileRefusal):
    """A file can be read in several ways, and a setting of `[files]` chooses."""

    def __init__(self, safe: str, example: str, setting: str = "", choices: Sequence[str] = ()) -> None:
        super().__init__(
            safe, f"{example} In [files], set {setting} = {' or '.join(map(json.dumps, choices))}."
        )
        self.example, self.setting, self.choices = example, setting, tuple(choices)


_BOOLEANS = dict.fromkeys(("y", "yes", "t", "true", "да", "истина"), "1") | dict.fromkeys(
    ("n", "no", "f", "false", "нет", "ложь"), "0"
)


def label_key(value: str) -> str:
    """One spelling for `3`, `03` and `3.0`, and one for 1, Y and true."""
    text = " ".join(value.casefold().split())
    if whole := re.fullmatch(r"0*([0-9]+?)([.,]0+)?(e\+0+)?", text):
        return whole[1]
    return _BOOLEANS.get(text, text)


def quoted(cell: str) -> str:
    """A cell as an example in a message: short, and with control characters spelt out."""
    return repr(cell if len(cell) <= 60 else cell[:60] + "…")
