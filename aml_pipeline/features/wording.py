"""Turning a row's feature values into a plain clause."""

import math
import string
from collections.abc import Mapping, Sequence
from typing import Any

PERIODS = {1: "24 hours", 7: "7 days", 30: "30 days"}
"""The usual windows in words, by their days."""


class _NotApplicableError(Exception):
    """The wording needs a value that this row does not have."""


def first_that_fits(wordings: Sequence[str], row: Mapping[str, Any]) -> str:
    """The first wording whose values the row has. The last one must need none.

    A field is `{feature:style}`. The styles are `text`, `amount`, `number`, `share`, `hours`, `days`,
    `clock`, `weekday`, `count NOUN`, and `some NOUN`, which does not fit a count of 0. The styles `yes`
    and `no` print nothing, and fit only a value above 0, or of 0.
    """
    for wording in wordings[:-1]:
        try:
            return "".join(
                text + (_styled(row.get(field), style or "") if field else "")
                for text, field, style, _ in string.Formatter().parse(wording)
            )
        except _NotApplicableError:
            continue
    return wordings[-1].format()


def verbatim(text: str) -> str:
    """A user's text, made safe to stand in a wording."""
    return text.replace("{", "{{").replace("}", "}}")


_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


def _styled(value: Any, style: str) -> str:
    if style == "text":
        _require(isinstance(value, str))
        return str(value)
    try:
        number = float(value)
    except TypeError:  # None, or the missing value of pandas
        raise _NotApplicableError from None
    _require(math.isfinite(number))
    match style.partition(" "):
        case "yes" | "no" as flag, _, _:
            _require((number > 0) == (flag == "yes"))
            return ""
        case "count" | "some" as kind, _, noun:
            _require(kind == "count" or round(number) > 0)
            return _counted(number, noun)
        case "amount", _, _:
            # A feature keeps seven digits: to print more would be to invent them.
            return f"{number:,.2f}" if abs(number) < 100_000 else _about(number)
        case "number", _, _:
            return f"{number:,.0f}" if abs(number) >= 100 else f"{number:.3g}"
        case "share", _, _:
            return f"{number:.1%}" if abs(number) < 0.1 else f"{number:.0%}"
        case "hours", _, _:
            return _duration(number)
        case "days", _, _:
            return _counted(number, "day")
        case "clock", _, _:
            return f"{int(number) % 24:02d}"
        case "weekday", _, _:
            return _WEEKDAYS[(int(number) - 1) % 7]
    raise ValueError(f"There is no wording style {style!r}")


def _require(condition: bool) -> None:
    if not condition:
        raise _NotApplicableError


def _counted(number: float, noun: str) -> str:
    count = round(number)
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _about(amount: float) -> str:
    for size, word in ((1e9, "billion"), (1e6, "million")):
        if abs(amount) >= size:
            return f"{amount / size:,.2f} {word}"
    return f"{amount:,.0f}"


def _duration(hours: float) -> str:
    if abs(hours) < 1:
        return _counted(hours * 60, "minute")
    return _counted(hours, "hour") if abs(hours) < 48 else _counted(hours / 24, "day")
