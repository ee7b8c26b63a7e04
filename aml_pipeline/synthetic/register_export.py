"""Messages as the text of the register's export: 80 columns, of which 43 are always empty.

Columns that the `fm1` preset does not read have invented names.
"""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from aml_pipeline.synthetic.register_filing import NOT_CARRIED_OUT
from aml_pipeline.synthetic.register_names import CITIES, HOME_COUNTRY, TENGE_PER_UNIT, bank_spellings
from aml_pipeline.synthetic.register_world import World, pick, pick_index, trait

_EMPTY_FOR_A_PARTY = (
    "MIDDLE_NAME", "BIRTH_DATE", "BIRTH_PLACE", "DOC_TYPE", "DOC_SERIES", "DOC_NUMBER", "DOC_ISSUER",
    "DOC_DATE", "PHONE", "EMAIL", "POSTCODE", "REGION", "DISTRICT", "STREET", "HOUSE", "OKED", "FOUNDER",
    "CORR_BANK_NAME",
)  # fmt: skip
_EMPTY_COLUMNS = (
    *(f"{side}_{field}" for side in ("SELLER", "CUSTOMER") for field in _EMPTY_FOR_A_PARTY),
    "MESS_PARENT_ID", "MESS_PARENT_DATE", "CFM_PHONE", "CFM_EMAIL", "OPER_PROPERTY_KIND",
    "OPER_PROPERTY_NUMBER", "OPER_DOC_NUMBER",
)  # fmt: skip
_SPELLING_SHARES = np.array([70, 15, 8, 4, 3])


def _digits(numbers: np.ndarray, width: int) -> pa.Array:
    return pc.utf8_lpad(pa.array(numbers).cast(pa.string()), width, "0")


def _joined(*parts: pa.Array | str) -> pa.Array:
    return pc.binary_join_element_wise(*parts, "")


def _money(amounts: np.ndarray) -> pa.Array:
    units, hundredths = np.divmod(np.ceil(amounts * 100).astype(np.int64), 100)
    return _joined(_digits(units, 1), ".", _digits(hundredths, 2))


def _times(moments: pd.Series) -> pa.Array:
    """`dd.mm.yyyy hh:mm:ss`, cut from the ISO form because `strftime` takes many times as long."""
    iso = pa.array(moments).cast(pa.timestamp("s")).cast(pa.string())
    day, month, year, time = (pc.utf8_slice_codeunits(iso, *at) for at in ((8, 10), (5, 7), (0, 4), (10, 19)))
    return _joined(day, ".", month, ".", year, time)


def _only(values: pa.Array | np.ndarray | pd.Series | str, where: np.ndarray | pd.Series) -> pa.Array:
    text = values if isinstance(values, str) else pa.array(values).cast(pa.string())
    return pc.if_else(pa.array(where), text, pa.scalar(None, pa.string()))


def _identifiers(numbers: np.ndarray) -> pa.Array:
    """Twelve digits, different for each number. No real one has a month from 20 up in places 3 and 4."""
    head, tail = np.divmod((numbers + 1) * 61_803_398_873 % (8 * 10**11), 10**8)
    return _joined(_digits(head // 80, 2), _digits(head % 80 + 20, 2), _digits(tail, 8))


class Export:
    def __init__(self, world: World, random: np.random.Generator) -> None:
        self._world = world
        self._random = random
        self._spellings = pa.array(bank_spellings(world.countries).ravel(), pa.string())
        self._countries = pa.array(world.countries)

    def table(self, rows: pd.DataFrame) -> pa.Table:
        senders, recipients = rows["sender"].to_numpy(), rows["recipient"].to_numpy()
        # The home side reports, and the other side's country sets the currency.
        local, other = np.where(self._world.is_abroad(senders), [recipients, senders], [senders, recipients])
        reporters = self._world.bank_of(local)
        country = self._world.countries[self._world.bank_of(other)]
        in_currency = [country == HOME_COUNTRY, country == "RU", country == "CN", trait(other, "euro") < 0.25]
        currencies = np.select(in_currency, ["KZT", "RUB", "CNY", "EUR"], "USD")
        rates = pd.Series(currencies).map(TENGE_PER_UNIT).to_numpy()
        ids, tenge = rows["id"].to_numpy(), rows["tenge"].to_numpy()
        sectors = rows["sector"].to_numpy(np.int64)
        exported = rows["reported_at"].dt.normalize() + pd.Timedelta(hours=26)
        columns = {
            "MESS_ID": ids,
            "MESS_NUMBER": _joined("SYNTHETIC-", _digits(ids, 8)),
            "MESS_DATE": _times(rows["reported_at"]),
            "MESS_TYPE_CODE": np.ones(len(rows), np.int8),
            "MESS_OPER_STATUS_CODE": rows["state"],
            "MESS_REASON_CODE": rows["reason"],
            "CFM_CODE": rows["sector"],
            "CFM_MAINCODE": _identifiers(-2 - reporters * 1000 - sectors),
            "CFM_NAME": _joined("Субъект ", _digits(reporters + 1, 2), "-", _digits(sectors, 3)),
            "OPER_NUMBER": _digits(self._random.integers(10**9, size=len(rows)), 9),
            "DATE_OPER": _only(_times(rows["occurred_at"]), rows["state"] != NOT_CARRIED_OUT),
            "OPER_IDVIEW": rows["operation"],
            "OPER_IDTYPE": rows["purpose"],
            "OPER_CURRENCY_CODE": currencies,
            "OPER_CURRENCY_AMOUNT": _money(tenge / rates),
            "OPER_TENGE_AMOUNT": _money(tenge),
            "OPER_SUSP": _only(rows["suspicion"], rows["suspicion"] != ""),
            "OPER_SUSP_FIRST": _only(rows["further_suspicion"], rows["further_suspicion"] != ""),
            "OPER_DIFFICULTIES": _only("Клиент не представил документы", rows["had_difficulties"]),
            **self._party("SELLER", senders),
            **self._party("CUSTOMER", recipients),
            **dict.fromkeys(_EMPTY_COLUMNS, pa.nulls(len(rows), pa.string())),
            "DATE_EXPORTED": _times(exported),
            "_actual_date_imported": _times(exported + pd.Timedelta(hours=3)),
        }
        return pa.table(columns)

    def _party(self, side: str, customers: np.ndarray) -> dict[str, pa.Array]:
        banks = self._world.bank_of(customers)
        at_home = ~self._world.is_abroad(customers)
        spelling = pick_index(_SPELLING_SHARES, self._random.random(len(banks)))
        countries = self._countries.take(banks)
        account = _digits((trait(customers, "account") * 1e15).astype(np.int64), 16)
        columns = {
            "MAINCODE": _only(_identifiers(customers), at_home | (trait(customers, "registered") < 0.7)),
            "CLIENT_TYPE": pa.array(pick({1: 45, 2: 45, 3: 10}, trait(customers, "legal form"))),
            "COUNTRY_RESIDENCE": pc.if_else(trait(customers, "emigrant") < 0.04, HOME_COUNTRY, countries),
            # No real account has the check digits 00.
            "ACCOUNT": _joined(countries, "00", account),
            "BANK_NAME": self._spellings.take(banks * len(_SPELLING_SHARES) + spelling),
            "BANK_CODE": _joined("SYN", countries, _digits(banks, 6)),
            "BANK_COUNTRY": countries,
            "BANK_CITY": _only(pick(CITIES, trait(customers, "city")), at_home),
        }
        return {f"{side}_{name}": values for name, values in columns.items()}
