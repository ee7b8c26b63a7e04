"""The banks, corridors and customers that the synthetic register reports on.

A customer is a number, and its traits are hashes of that number, so no table grows with the rows.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from aml_pipeline.synthetic.register_names import ELSEWHERE, HOME_BANKS, HOME_COUNTRY, NEIGHBOURS, OFFSHORE

PAPER_ROWS = 175_683
PAPER_BANKS = 5_475
PAPER_EDGES = 10_721
CROSS_BORDER_SHARE = 0.38
ROWS_PER_CUSTOMER = 5


def trait(numbers: np.ndarray, name: str) -> np.ndarray:
    """A fixed value in [0, 1) for each number."""
    salt = pd.util.hash_array(np.array([name], dtype=object))
    return (pd.util.hash_array(np.asarray(numbers, np.uint64) + salt) >> np.uint64(11)) / 2.0**53


def pick(weights: Mapping[Any, float], draws: np.ndarray) -> np.ndarray:
    """The key that each draw in [0, 1) falls on."""
    return np.array(list(weights))[pick_index(np.array(list(weights.values())), draws)]


def pick_index(weights: np.ndarray, draws: np.ndarray) -> np.ndarray:
    running = np.cumsum(weights)
    return np.searchsorted(running / running[-1], draws, side="right")


class World:
    """A few home banks carry most rows; thousands of foreign ones deal with one or two of them."""

    def __init__(self, rows: int, random: np.random.Generator) -> None:
        scale = rows / PAPER_ROWS
        # Banks multiply more slowly than rows do.
        banks = max(60, round(PAPER_BANKS * min(scale, scale**0.5)))
        home, foreign = len(HOME_BANKS), banks - len(HOME_BANKS)
        self.home_sizes = 1 / np.arange(1, home + 1) ** 1.2
        foreign_sizes = 1 / np.arange(3, foreign + 3) ** 1.1
        abroad = pick(NEIGHBOURS | ELSEWHERE | OFFSHORE, random.random(foreign))
        # Even the smallest world has a few offshore banks.
        abroad[5 : 5 + 4 * len(OFFSHORE) : 4] = list(OFFSHORE)
        self.countries = np.concatenate([[HOME_COUNTRY] * home, abroad])

        domestic = np.indices((home, home)).reshape(2, -1)
        wanted = max(round(banks * PAPER_EDGES / PAPER_BANKS) - home**2, 2 * foreign * (scale < 0.5))
        crossing = self._crossing_corridors(foreign_sizes, wanted, random)
        self.corridors = np.hstack([domestic, crossing])
        """Two rows: the sender's bank and the recipient's."""
        sizes = np.concatenate([self.home_sizes, foreign_sizes])
        traffic = sizes[self.corridors].prod(axis=0) * random.lognormal(0, 0.7, self.corridors.shape[1])
        traffic[: home**2] *= (1 - CROSS_BORDER_SHARE) / traffic[: home**2].sum()
        traffic[home**2 :] *= CROSS_BORDER_SHARE / traffic[home**2 :].sum()
        self.traffic = traffic
        """Each corridor's share of the rows."""
        self.sure_months = np.concatenate([np.full(home**2, -1), random.integers(12, size=crossing.shape[1])])
        """A month in which each cross-border corridor is used, however small its share."""

        share = np.bincount(self.corridors.ravel(), np.tile(traffic, 2), banks)
        self._customers = np.ceil(share * rows / ROWS_PER_CUSTOMER).astype(np.int64) + 3
        self._first_customer = np.cumsum(self._customers) - self._customers

    def _crossing_corridors(self, sizes: np.ndarray, wanted: int, random: np.random.Generator) -> np.ndarray:
        """Every foreign bank has one, and the larger ones have many."""
        foreign = np.concatenate([np.arange(len(sizes)), pick_index(sizes**0.6, random.random(4 * wanted))])
        ends = np.stack([self.home_banks(random.random(len(foreign))), foreign + len(HOME_BANKS)])
        ends = np.where(random.random(len(foreign)) < 0.6, ends, ends[::-1])
        return pd.DataFrame(ends.T).drop_duplicates().head(wanted).to_numpy().T

    def home_banks(self, draws: np.ndarray) -> np.ndarray:
        return pick_index(self.home_sizes, draws)

    def customers(self, banks: np.ndarray, draws: np.ndarray) -> np.ndarray:
        """A customer of each bank. The first few of a bank deal far more often than the rest."""
        return self._first_customer[banks] + (self._customers[banks] * draws**2.5).astype(np.int64)

    def bank_of(self, customers: np.ndarray) -> np.ndarray:
        return np.searchsorted(self._first_customer, customers, side="right") - 1

    def is_abroad(self, customers: np.ndarray) -> np.ndarray:
        return customers >= self._first_customer[len(HOME_BANKS)]
