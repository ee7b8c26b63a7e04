"""The columns that every later step can rely on, whatever the user's files call them."""

import re
import unicodedata
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from aml_pipeline.config.extracts import RegisterColumns

CONTRACT = {
    "row_key": "Unique: the id, `#` and the row's number within its message.",
    "id": "The message's identifier, as text. Several rows may share it.",
    "reported_at": "When the report arrived: the clock that orders rows and assigns months.",
    "occurred_at": "When the transaction took place, or `reported_at` where that is not given.",
    "occurred_at_missing": "Whether `reported_at` stands in for `occurred_at`.",
    "amount": "The amount, in the one currency of the home.",
    "sender": "The party that pays; null where it is empty or a placeholder.",
    "recipient": "The party that is paid; null where it is empty or a placeholder.",
    "sender_bank": "The sender's bank, in lower case and without quotation marks.",
    "recipient_bank": "The recipient's bank, in lower case and without quotation marks.",
    "sender_country": "The sender's country, in upper case.",
    "recipient_country": "The recipient's country, in upper case.",
    "reporter_type": "The sector of the reporting institution.",
    "label": "The newest label delivered in the register; null where it is not known.",
    "label_history": "The label as first delivered, then each change with the time it counts from.",
    "content_digest": "A hash of the row's values without the label, which tells a corrected row.",
}

PROVENANCE = {
    "file": "The name of the file that delivered the row.",
    "line": "The line of that file on which the row begins.",
}

ROLES = (
    "id",
    "reported_at",
    "occurred_at",
    "amount",
    "sender",
    "recipient",
    "sender_bank",
    "recipient_bank",
    "sender_country",
    "recipient_country",
    "reporter_type",
    "label",
)
"""The contract's columns that come from a column of the user's."""

RESERVED_NAMES = frozenset({*CONTRACT, *PROVENANCE, "amount_currency", "delivery", "file_index", "month"})
"""A further input of such a name gets the prefix `input_`."""


def transaction_columns(columns: "RegisterColumns") -> list[str]:
    return [*CONTRACT, *columns.categorical_inputs, *columns.numeric_inputs]


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """What is left of a column's name without its case and spacing."""
    return re.sub(r"[\s_\-\u200b\ufeff]+", "", unicodedata.normalize("NFKC", name).casefold()) or name.strip()
