"""Settings for reading users' files and mapping their columns."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from aml_pipeline.config.section import Section
from aml_pipeline.extracts.contract import RESERVED_NAMES, ROLES, name_key

Column = Annotated[str, Field(min_length=1)]
OptionalColumn = Annotated[str | None, BeforeValidator(lambda name: None if name == "" else name)]
"""TOML has no null, so `role = ""` unmaps what a preset has mapped."""
LabelValue = Annotated[str, BeforeValidator(lambda value: str(value) if isinstance(value, int) else value)]
DateOrder = Literal["day_first", "month_first", "year_first"]


class FileSettings(Section):
    """How files are read, in every job."""

    code_page: str = "cp1252"
    """The encoding of text files that are neither UTF-8 nor UTF-16."""
    date_order: DateOrder | None = None
    """How to read `03/04/2025`. Default: as the file's other dates show."""
    decimal_mark: Literal[".", ","] | None = None
    """How to read `1,234`. Default: as the file's other numbers show."""
    rounded_identifiers: Literal["refuse", "empty"] = "refuse"
    """An identifier that a spreadsheet turned into `8.5E+11` refuses its file, or is read as empty."""
    sheet: str | None = None
    """The sheet to read where several of a workbook have the columns."""
    max_rejected_share: float = Field(0.01, ge=0, le=1)
    """Above this share of rejected rows, a file is refused whole."""
    max_file_mb: int = Field(2048, ge=1)
    """The largest file, as it arrives and once expanded."""
    max_expansion: int = Field(200, ge=1)
    """How many times its own size a compressed file may expand to, beyond 32 MB."""
    max_columns: int = Field(2000, ge=1)
    """The most columns in a file."""
    max_cells: int = Field(50_000_000, ge=1)
    """The most cells, empty ones included, in the sheets of a workbook."""
    max_field_length: int = Field(100_000, ge=1)
    """The most characters in a cell that is read."""
    earliest_year: int = Field(1980, ge=1900, le=2999)
    """Rows with an earlier date are rejected."""
    max_days_ahead: int = Field(366, ge=0, le=36_500)
    """Rows dated further than this after their file's arrival are rejected."""

    @field_validator("code_page")
    @classmethod
    def _is_known(cls, code_page: str) -> str:
        try:
            "a".encode(code_page)
        except LookupError:
            raise ValueError(f'{code_page!r} is not an encoding; write one like "cp1251"') from None
        return code_page


class RegisterColumns(Section):
    """Role = the column of your file. A column that is not named here is never a feature."""

    id: OptionalColumn = None
    """The message's identifier. Without it, ids are made from each row's content."""
    occurred_at: Column
    """When the transaction took place. Where it is empty, `reported_at` stands in."""
    reported_at: OptionalColumn = None
    """When the report arrived. Default: `occurred_at`."""
    amount: Column
    """The amount, in one currency unless `amount_currency` is mapped."""
    amount_currency: OptionalColumn = None
    """The currency of each amount. It needs `rates`."""
    sender: OptionalColumn = None
    """The party that pays."""
    recipient: OptionalColumn = None
    """The party that is paid."""
    sender_bank: OptionalColumn = None
    """The sender's bank."""
    recipient_bank: OptionalColumn = None
    """The recipient's bank."""
    parties_per_bank: bool = False
    """Whether one account number at two banks is two parties. A party is then written `bank/account`."""
    sender_country: OptionalColumn = None
    """The country of the sender or its bank."""
    recipient_country: OptionalColumn = None
    """The country of the recipient or its bank."""
    reporter_type: OptionalColumn = None
    """The sector of the reporting institution."""
    label: OptionalColumn = None
    """What is to be predicted. An empty cell is not yet known."""
    positive: tuple[LabelValue, ...] = Field(("1",), min_length=1)
    """The label's positive values. `1` also stands for Y, yes and true."""
    negative: tuple[LabelValue, ...] | None = None
    """The label's negative values. Default: `0` beside `1`, else the other values of the first delivery."""
    categorical: tuple[Column, ...] = ()
    """Further inputs that are codes or names."""
    numeric: tuple[Column, ...] = ()
    """Further inputs that are numbers."""
    doubtful: tuple[Column, ...] = ()
    """Inputs that may be written together with the label: a column, `COLUMN=value` or `delay_hours`."""
    paper_keeps: tuple[Column, ...] = ()
    """The doubtful inputs that `recipe = "paper"` uses all the same."""
    rates: dict[str, Annotated[float, Field(gt=0)]] = Field(default_factory=dict)
    """What one unit of each currency is worth in the currency that you monitor in."""
    digits: dict[str, Annotated[int, Field(ge=1, le=64)]] = Field(default_factory=dict)
    """Role or further input = the length of its codes, to restore leading zeros."""
    also_named: dict[str, tuple[Column, ...]] = Field(default_factory=dict)
    """Column = its names in other exports."""
    placeholders: tuple[str, ...] = ("-", "?", "n/a", "#n/a", "na", "nan", "none", "null", "unknown")
    """What stands for an unknown party, bank or country (but `NA`), in any case. For a party, so do zeros."""

    def maps(self, *roles: str) -> bool:
        return all(getattr(self, role) is not None for role in roles)

    @property
    def categorical_inputs(self) -> tuple[str, ...]:
        """The further text columns, as the `transactions` table names them."""
        return tuple(name for name, column in self.inputs.items() if column not in self.numeric)

    @property
    def numeric_inputs(self) -> tuple[str, ...]:
        """The further number columns, as the `transactions` table names them."""
        return tuple(name for name, column in self.inputs.items() if column in self.numeric)

    @property
    def inputs(self) -> dict[str, str]:
        """Each further input's name in the `transactions` table, with its column in the file."""
        doubtful = [entry.partition("=")[0] for entry in self.doubtful if entry != "delay_hours"]
        used = {name_key(column) for role in ROLES if (column := getattr(self, role))}
        taken = set(RESERVED_NAMES)
        inputs = {}
        for column in (*self.categorical, *self.numeric, *doubtful):
            if name_key(column) not in used:
                name = column
                while name.lower() in taken:
                    name = f"input_{name}"
                used.add(name_key(column))
                taken.add(name.lower())
                inputs[name] = column
        return inputs

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if not (self.maps("sender", "recipient") or self.maps("sender_bank", "recipient_bank")):
            raise ValueError("map sender and recipient, or sender_bank and recipient_bank, or all four")
        others = [getattr(self, role) for role in ROLES if role != "label" and self.maps(role)]
        if self.label and name_key(self.label) in map(name_key, (*others, *self.categorical, *self.numeric)):
            raise ValueError(f"{self.label!r} is the label, so it cannot be an input too")
        if both := set(map(name_key, self.categorical)) & set(map(name_key, self.numeric)):
            raise ValueError(f"{min(both)!r} is under both categorical and numeric; keep one")
        if both := set(self.positive) & set(self.negative or ()):
            raise ValueError(f"{min(both)!r} is under both positive and negative; keep one")
        if self.amount_currency and not self.rates:
            raise ValueError(
                "amounts in different currencies cannot be summed, so amount_currency needs a table "
                "[register.columns.rates], with lines like EUR = 1.08"
            )
        if self.rates and not self.amount_currency:
            raise ValueError("rates needs amount_currency, the column that holds each amount's currency")
        return self


class OutcomeSettings(Section):
    """A folder of files with `id`, `label` and `decided_at`."""

    inbox: str = "outcomes"
    """The folder that outcome files and filled-in review workbooks arrive in."""
    unreviewed: Literal["negative", "unknown"] | None = None
    """What a row without an outcome means. Required where outcomes are the only label."""
    positive: tuple[LabelValue, ...] = ("1", "suspicious")
    """The outcomes that are positive. `1` also stands for Y, yes and true."""
    negative: tuple[LabelValue, ...] = ("0", "not suspicious")
    """The outcomes that are negative. `0` also stands for N, no and false."""
