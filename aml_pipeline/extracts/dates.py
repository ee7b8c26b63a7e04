"""The ways to read a written date. A file has few distinct ones, so this never runs per row."""

import re
from datetime import date
from typing import get_args

from aml_pipeline.config.extracts import DateOrder

ORDERS: tuple[DateOrder, ...] = get_args(DateOrder)

_MONTH_NAMES = (
    "january february march april may june july august september october november december",
    "январь февраль март апрель май июнь июль август сентябрь октябрь ноябрь декабрь",
    "января февраля марта апреля мая июня июля августа сентября октября ноября декабря",
    "қаңтар ақпан наурыз сәуір мамыр маусым шілде тамыз қыркүйек қазан қараша желтоқсан",
)
_MONTHS = {
    name[:length]: number
    for names in _MONTH_NAMES
    for number, name in enumerate(names.split(), start=1)
    for length in range(3, len(name) + 1)
}
_DECORATION = re.compile(
    r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? |(?<=[0-9])(st|nd|rd|th)\b"
    r"|((?<=[0-9])t|\s?[гж]\.?| at)?[\s,]*$"
)
_PART = r"([0-9]{1,4}|[^\W\d_]+)"
_THREE_PARTS = re.compile(
    rf"{_PART}([\s./,-]+){_PART}[\s./,-]+{_PART}\.?|([0-9]{{4}})()([0-9]{{2}})([0-9]{{2}})"
)


def readings(text: str, setting: DateOrder | None) -> dict[DateOrder, date]:
    """The date that the text is under each order in which it is one."""
    if not (match := _THREE_PARTS.fullmatch(_DECORATION.sub("", text.lower()))):
        return {}
    first, separator, second, third = (part for part in match.groups() if part is not None)
    candidates: dict[DateOrder, tuple[str, str, str]]
    if first in _MONTHS:
        candidates = dict.fromkeys(ORDERS, (third, first, second))
    elif len(first) == 4:
        candidates = dict.fromkeys(ORDERS, (first, second, third))
    elif second in _MONTHS or ("." in separator and setting is None):
        # Where dates are written with dots, the day comes first.
        candidates = dict.fromkeys(ORDERS, (third, second, first))
    else:
        candidates = {"day_first": (third, second, first), "month_first": (third, first, second)}
        if separator == "-" or setting == "year_first":
            candidates["year_first"] = (first, second, third)
    return {order: day for order, parts in candidates.items() if (day := _date(*parts))}


def _date(year: str, month: str, day: str) -> date | None:
    if len(year) not in (2, 4) or len(day) > 2:
        return None
    try:
        century = 0 if len(year) == 4 else 1900 if int(year) >= 69 else 2000
        return date(century + int(year), _MONTHS.get(month) or int(month), int(day))
    except ValueError:
        return None
