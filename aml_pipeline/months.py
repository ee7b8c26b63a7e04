"""Months as `YYYY-MM` text, which sorts in time order, and spans of the register's clock."""

from datetime import date, datetime
from typing import NamedTuple


class Span(NamedTuple):
    """From `start` up to, and without, `end`, in the home's time zone."""

    start: datetime
    end: datetime


def month_of(moment: date) -> str:
    return f"{moment.year:04d}-{moment.month:02d}"


def start_of(month: str) -> datetime:
    return datetime(int(month[:4]), int(month[5:]), 1)


def shift(month: str, by: int) -> str:
    year, index = divmod(int(month[:4]) * 12 + int(month[5:]) - 1 + by, 12)
    return month_of(date(year, index + 1, 1))


def span_of(month: str) -> Span:
    return Span(start_of(month), start_of(shift(month, 1)))


def months_between(first: str, last: str) -> list[str]:
    """Both ends included."""
    months = []
    while first <= last:
        months.append(first)
        first = shift(first, 1)
    return months
