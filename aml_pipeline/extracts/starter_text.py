"""The text of a new `aml.toml`."""

import textwrap
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import tomlkit

from aml_pipeline.config.loading import sections

_WORTH_KNOWING: dict[str, dict[str, Any]] = {
    "home": {"time_zone": "Europe/Paris"},
    "files": {"date_order": "day_first", "decimal_mark": ","},
    "register": {"last_month": "2025-12", "label_delay_days": 30},
    "register.columns": {"categorical": ["a column"], "numeric": ["a column"]},
    "register.columns.rates": {},
    "register.outcomes": {"inbox": "outcomes", "unreviewed": "unknown"},
}
"""The tables in their order, each with examples of the settings that are shown even when they are not set."""


@dataclass
class Draft:
    tables: dict[str, dict[str, Any]] = field(default_factory=lambda: {name: {} for name in _WORTH_KNOWING})
    """By dotted name. A value of None is one for the user to fill in."""
    remarks: dict[str, list[str]] = field(default_factory=lambda: {name: [] for name in _WORTH_KNOWING})
    """Comments under each table's heading."""

    def document(self) -> dict[str, Any]:
        return tomlkit.parse(self.text()).unwrap()

    def text(self) -> str:
        lines = ["# The settings of this home. Check the columns, then run `aml run`."]
        for name, examples in _WORTH_KNOWING.items():
            if self.tables[name] or examples:
                # An empty [register.outcomes] would switch outcomes on.
                is_off = name == "register.outcomes" and not self.tables[name]
                lines += ["", f"# [{name}]" if is_off else f"[{name}]", *self._lines(name, examples)]
        return "\n".join(lines) + "\n"

    def _lines(self, table: str, examples: Mapping[str, Any]) -> Iterator[str]:
        for remark in self.remarks[table]:
            yield from _comment(remark)
        own, model = self.tables[table], sections().get(table)
        for key, value in (own | {k: v for k, v in examples.items() if k not in own}).items():
            if model and (description := model.model_fields[key].description):
                yield from _comment(description)
            line = tomlkit.dumps({key: "?" if value is None else value}).strip()
            yield line if own.get(key) is not None else f"# {line}"


def _comment(text: str) -> list[str]:
    printable = "".join(character if character.isprintable() else " " for character in text)
    return textwrap.wrap(printable, 100, initial_indent="# ", subsequent_indent="# ")
