"""Features are named `family: label`, so that every table and model describes itself.

A history feature's label may end in its cell, as in `amounts: mean amount (outgoing cash)`.
"""

from collections.abc import Iterable

SEPARATOR = ": "


def feature(family: str, label: str) -> str:
    return f"{family}{SEPARATOR}{label}"


def family_of(name: str) -> str:
    """Empty for a column that is no feature, such as `id`."""
    family, separator, _ = name.partition(SEPARATOR)
    return family if separator else ""


def label_of(name: str) -> str:
    return name.partition(SEPARATOR)[2]


def of_family(names: Iterable[str], *families: str) -> list[str]:
    return [name for name in names if family_of(name) in families]
