"""What a register's columns probably are, by their names. `aml init` writes it down for the user to check."""

from collections.abc import Mapping, Sequence
from typing import Any

from aml_pipeline.config.loading import load_preset
from aml_pipeline.extracts.contract import ROLES, name_key

_SENDERS = ("sender", "from", "payer", "originator", "orig", "source", "src", "debtor", "debit")
_RECIPIENTS = (
    "recipient",
    "to",
    "payee",
    "receiver",
    "beneficiary",
    "dest",
    "destination",
    "target",
    "creditor",
)
_ROWS = ("transaction", "txn", "tx", "trans", "payment", "operation", "message", "report")


def _joined(firsts: Sequence[str], seconds: Sequence[str]) -> list[str]:
    return [name for second in seconds for first in firsts for name in (first + second, second + first)]


_PARTY = ("", "id", "account", "accountid", "accountnumber", "acct", "iban", "name")
_BANK = ("bank", "bankid", "bankname", "bankcode", "bic")
_COUNTRY = ("country", "bankcountry", "countrycode", "banklocation")
_USUAL_NAMES = {
    "id": [*_joined(_ROWS, ("id",)), "id"],
    "reported_at": ["reportedat", "reportdate", "reporteddate", "reporttime", "receivedat", "filedat"],
    "occurred_at": [
        *("occurredat", "timestamp", "datetime"),
        *_joined(_ROWS[:-1], ("datetime", "timestamp", "date", "time")),
        *("date", "bookingdate", "valuedate", "time"),
    ],
    "amount": ["amountusd", "amounteur", "amount", *_joined(_ROWS, ("amount",)), "amt", "value", "sum"],
    "sender": _joined(_SENDERS, _PARTY),
    "recipient": _joined(_RECIPIENTS, _PARTY),
    "sender_bank": _joined(_SENDERS, _BANK),
    "recipient_bank": _joined(_RECIPIENTS, _BANK),
    "sender_country": _joined(_SENDERS, _COUNTRY),
    "recipient_country": _joined(_RECIPIENTS, _COUNTRY),
    "reporter_type": ["reportertype", "reportersector"],
    "label": ["islaundering", "label", "issar", "issuspicious", "suspicious", "sar", "isfraud", "fraud"],
}
_CURRENCY = ["currency", *_joined((*_ROWS, "amount"), ("currency",)), "currencycode", "ccy"]
# A column of any other name might hold the answer, so it becomes an input only by the user's hand.
_HARMLESS = [*_CURRENCY, *_joined(_ROWS[:-2], ("type",)), "type", "paymentformat", "paymentmethod", "channel"]

_DEAR = {"USD", "EUR", "GBP", "CHF"}
_CHEAP = {"JPY", "KZT", "KRW", "HUF", "IDR", "VND", "UZS", "CLP", "NGN"}
"""A hundred or more of these make a dollar."""


def guess_columns(names: Sequence[str]) -> dict[str, Any]:
    """The keys of `[register.columns]` that the names suggest."""
    columns: dict[str, Any] = {
        role: name for role, usual in _USUAL_NAMES.items() if (name := first_present(usual, names))
    }
    if "occurred_at" not in columns and "reported_at" in columns:
        columns["occurred_at"] = columns.pop("reported_at")
    if categorical := [name for name in names if name_key(name) in _HARMLESS]:
        columns["categorical"] = categorical
    return columns


def currency_column(names: Sequence[str], amount: str) -> str | None:
    """The column that may give the amount's currency, unless the amount's own name gives it."""
    return None if name_key(amount).endswith(("usd", "eur")) else first_present(_CURRENCY, names)


def first_present(wanted: Sequence[str], names: Sequence[str]) -> str | None:
    present = {name_key(name): name for name in names}
    return next((present[key] for key in map(name_key, wanted) if key in present), None)


def present_roles(preset: str, headers: Sequence[Sequence[str]]) -> dict[str, bool]:
    """For each role that the preset maps, whether every file has its column."""
    given = load_preset("register", preset)["register"]["columns"]
    names = {
        role: [given[role], *given.get("also_named", {}).get(given[role], ())]
        for role in ROLES
        if role in given
    }
    return {role: all(first_present(wanted, found) for found in headers) for role, wanted in names.items()}


def sign_of_conversion(medians: Mapping[str, float]) -> str | None:
    """In their own currencies, typical payments in yen and in dollars differ a hundredfold."""
    known = {currency: median for currency, median in medians.items() if median > 0}
    dear, cheap = sorted(_DEAR & known.keys()), sorted(_CHEAP & known.keys())
    if dear and cheap and max(known[c] for c in cheap) < 2 * min(known[c] for c in dear):
        return f"a typical amount under {cheap[0]} is nowhere near a hundred times one under {dear[0]}"
    return None
