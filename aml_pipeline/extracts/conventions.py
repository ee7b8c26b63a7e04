"""Settling how a file writes dates, numbers and labels, from all of its cells and never by a guess."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import NamedTuple, TypeVar

from aml_pipeline.config.extracts import DateOrder, FileSettings
from aml_pipeline.extracts.dates import ORDERS, readings
from aml_pipeline.extracts.fields import Field, FileRefusal, Unsettled, label_key, quoted
from aml_pipeline.store.engine import Connection
from aml_pipeline.store.sql import render

Option = TypeVar("Option", bound=str)

EMPTY_WORDS = ("-", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "\\n")
"""What programs write for a missing time, number or label."""

_CURRENCY_CODES = {
    "$": "USD",
    "€": "EUR",
    "£": "GBP",
    "₸": "KZT",
    "тг": "KZT",
    "тенге": "KZT",
    "₽": "RUB",
    "руб": "RUB",
}


@dataclass
class Column:
    """A field as one file has it."""

    key: str
    """Its cells' column in the table `cells`. Users' own names stay out of the queries."""
    field: Field
    title: str
    typed: bool = False
    """Whether the file stores true times or numbers, which leave nothing to settle."""
    decimal_mark: str = "."
    currency: str = ""
    """The one currency that its amounts are written with, if any."""


class Spelling(NamedTuple):
    text: str
    rows: int
    line: int


def spellings(connection: Connection, column: Column) -> list[Spelling]:
    """A column's distinct values (of a time, its date), commonest first."""
    found = connection.execute(render("extracts/spellings", column=column)).fetchall()
    return [Spelling(*row) for row in found]


def settle_dates(
    connection: Connection, columns: Sequence[Column], settings: FileSettings, latest: date
) -> dict[str, dict[str, date]]:
    """For each column, the date that each of its spellings stands for."""
    seen = {
        column.key: {s: readings(s.text, settings.date_order) for s in spellings(connection, column)}
        for column in columns
    }
    fits: dict[str, Counter[DateOrder]] = {key: Counter() for key in seen}
    for key, found in seen.items():
        for spelling, days in found.items():
            for order, day in days.items():
                fits[key][order] += spelling.rows * (order != "year_first" or day <= latest)
    dates = {}
    for column in columns:
        orders = [settings.date_order] if settings.date_order else _best(ORDERS, column.key, fits)
        for spelling, days in seen[column.key].items():
            if len(possible := {days[order] for order in orders if order in days}) > 1:
                raise Unsettled(
                    f"the dates of column {column.title!r} can be read in more than one way",
                    f"{quoted(spelling.text.strip())} on line {spelling.line:,} may be "
                    f"{' or '.join(map(str, sorted(possible)))}.",
                    "date_order",
                    orders,
                )
        dates[column.key] = {
            s.text: days[orders[0]] for s, days in seen[column.key].items() if orders[0] in days
        }
        if not settings.date_order:
            _check_year_is_last(column, dates[column.key], orders[0], latest)
        _check_none_swapped(column, dates[column.key])
    return dates


def settle_numbers(
    connection: Connection, columns: Sequence[Column], settings: FileSettings, has_rates: bool
) -> None:
    """Sets each column's decimal mark."""
    fits, unclear = {}, {}
    for column in columns:
        query = render("extracts/number_forms", column=column)
        ((point, comma, example, line, currencies),) = connection.execute(query).fetchall()
        fits[column.key] = Counter({".": point, ",": comma})
        unclear[column.key] = example and f"{quoted(example)} on line {line:,}"
        if column.field.kind == "amount" and currencies and not has_rates:
            codes = sorted({_CURRENCY_CODES.get(sign.rstrip("."), sign) for sign in currencies})
            if len(codes) > 1:
                raise FileRefusal(
                    f"column {column.title!r} holds amounts in several currencies",
                    f"It has {' and '.join(codes)}. {rates_remedy(column.field.section)}",
                )
            column.currency = codes[0]
    for column in columns:
        marks = [settings.decimal_mark] if settings.decimal_mark else _best((".", ","), column.key, fits)
        if len(marks) > 1 and unclear[column.key]:
            raise Unsettled(
                f"the numbers of column {column.title!r} can be read in two ways",
                f"{unclear[column.key]} may have decimals or thousands.",
                "decimal_mark",
                marks,
            )
        column.decimal_mark = marks[0]


def rates_remedy(section: str) -> str:
    return f"Give the currency a column of its own, and set amount_currency and rates in {section}."


def label_meanings(connection: Connection, column: Column) -> dict[str, bool | None]:
    """What each known spelling of the label means; None is not yet known."""
    positive = set(map(label_key, column.field.positive))
    negative = column.field.negative
    if negative is None and positive == {"1"}:
        negative = ("0",)
    meanings: dict[str, bool | None] = {}
    for spelling in spellings(connection, column):
        key = label_key(spelling.text)
        if key in positive or key in map(label_key, negative or ()):
            meanings[spelling.text] = key in positive
        elif key in EMPTY_WORDS:
            meanings[spelling.text] = None
        elif negative is None:
            meanings[spelling.text] = False
    return meanings


def currency_rates(connection: Connection, column: Column) -> dict[str, float]:
    rates = {currency.casefold(): rate for currency, rate in column.field.rates.items()}
    found = (spelling.text for spelling in spellings(connection, column))
    return {text: rates[text.casefold()] for text in found if text.casefold() in rates}


def _check_year_is_last(column: Column, days: Mapping[str, date], order: DateOrder, latest: date) -> None:
    """`25/01/15` is read with the year last, unless the days would then be scattered over more years."""
    others = [readings(text, "year_first").get("year_first") for text in days]
    years = [day.year for day in others if day and day <= latest]
    if len(years) == len(days) and len(set(years)) < len({day.year for day in days.values()}):
        raise Unsettled(
            f"the dates of column {column.title!r} can be read in more than one way",
            f"{quoted(next(iter(days)).strip())} may have the year first or last.",
            "date_order",
            [order, "year_first"],
        )


def _check_none_swapped(column: Column, days: Mapping[str, date]) -> None:
    """A spreadsheet of another locale makes the wrong date of `03/04/2025`, and leaves `13/04/2025` text."""
    made = [day for text, day in days.items() if text.startswith(day.isoformat())]
    left = {text: day for text, day in days.items() if not text.startswith(day.isoformat())}
    if all(day.day <= 12 for day in made) and all(day.day > 12 for day in left.values()):
        months = {(day.year, day.month) for day in left.values()}
        if sum(((d.year, d.day) in months) - ((d.year, d.month) in months) for d in made) > 0:
            raise FileRefusal(
                f"a spreadsheet seems to have swapped day and month in column {column.title!r}",
                f"It has {made[0]} beside the text {quoted(next(iter(left)).strip())}. Deliver the export "
                "as it was before a spreadsheet opened it.",
            )


def _best(options: Sequence[Option], key: str, fits: Mapping[str, Counter[Option]]) -> list[Option]:
    """The options that fit most cells of the column and, among those, of the whole file."""
    scores = {option: (fits[key][option], sum(fit[option] for fit in fits.values())) for option in options}
    return [option for option in options if scores[option] == max(scores.values())]
