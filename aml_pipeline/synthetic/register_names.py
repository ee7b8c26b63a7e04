"""The invented names, places and code lists of the synthetic register."""

import numpy as np

HOME_COUNTRY = "KZ"
HOME_BANKS = (
    "Көкжиек", "Самғау", "Бұлақты", "Ақжелкен", "Күншуақ", "Өркеш", "Ұлар", "Таңшолпан", "Қызғалдақ",
    "Сәукеле", "Боздала", "Жезкиік", "Степной Маяк", "Тихая Гавань", "Медный Берег", "Ковыль", "Құмсағат",
    "Кемпірқосақ", "Шыңырау", "Белый Барс", "Әуен", "Інжугүл",
)  # fmt: skip
CITIES = {
    "Алматы": 34, "Астана": 22, "Шымкент": 9, "Қарағанды": 7, "Ақтөбе": 6, "Атырау": 6, "Өскемен": 4,
    "Павлодар": 4, "Ақтау": 3, "Қостанай": 3, "Тараз": 2,
}  # fmt: skip
NEIGHBOURS = {"RU": 16, "KG": 4, "UZ": 5, "BY": 2, "TJ": 1, "AM": 1}
OFFSHORE = {"CY": 2, "VG": 1.5, "SC": 1, "KY": 1, "PA": 1, "BZ": 0.5, "MU": 1}
ELSEWHERE = {
    "CN": 14, "TR": 8, "DE": 7, "US": 7, "AE": 5, "GB": 4, "KR": 3, "IT": 3, "PL": 3, "CH": 2, "NL": 2,
    "HK": 2, "GE": 2, "IN": 2, "SG": 1,
}  # fmt: skip
TENGE_PER_UNIT = {"KZT": 1.0, "USD": 515.0, "EUR": 570.0, "RUB": 6.1, "CNY": 71.0}

_CONSONANTS = ("bdfgklmnprstvz", "бдфгклмнпрствз")
_VOWELS = ("aeiou", "аеиоу")


def _word(number: int, alphabet: int) -> str:
    """A different word for each number below 70 ** 3."""
    number = (number * 7919 + 4321) % 70**3
    syllables = (divmod(number // 70**place % 70, 5) for place in range(3))
    return "".join(_CONSONANTS[alphabet][c] + _VOWELS[alphabet][v] for c, v in syllables).capitalize()


def bank_spellings(countries: np.ndarray) -> np.ndarray:
    """Five ways to write each bank's name, the usual one first. The home banks come first."""
    spellings = []
    for bank, country in enumerate(countries):
        if country == HOME_COUNTRY:
            name = f"АО «{HOME_BANKS[bank]} Банк»"
        elif country in NEIGHBOURS:
            name = f"КБ «{_word(bank, 1)}р Банк»"
        else:
            name = f"{_word(bank, 0)}r Bank Ltd"
        straight = name.replace("«", '"').replace("»", '"')
        spellings.append([name, straight, name.upper(), name.replace(" ", "  ", 1), straight.lower() + " "])
    return np.array(spellings, dtype=object)
