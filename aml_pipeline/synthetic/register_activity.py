"""Who pays whom in the synthetic register: everyday payments, laundering, and its honest look-alikes.

Rows have `sender`, `recipient`, `tenge`, `hours` (since the month began) and `suspended`.
"""

import calendar
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtri

from aml_pipeline.synthetic.register_names import HOME_COUNTRY, OFFSHORE
from aml_pipeline.synthetic.register_world import World, pick_index, trait

YEAR = 2025
REPORTING_THRESHOLD = 10_000_000
_BUSY_HOURS = np.array([1, 1, 1, 1, 1, 1, 2, 4, 10, 24, 32, 34, 28, 22, 30, 32, 30, 24, 14, 8, 5, 3, 2, 1])

# A circle's cast: its hub, five members at home and four abroad.
_HUB, _LOCALS, _FOREIGNERS = 0, range(1, 6), range(6, 10)
PATTERNS = {
    # Each leg is (payer, payee, part of the sum). Honest twins: instalments, a trading agent,
    # a collection for a supplier, a foreign payroll, loans within a group, an importer.
    "structuring": [(_HUB, 6, 1.0)] * 5,
    "pass_through": [(6, _HUB, 1.0), (_HUB, 7, 0.98)],
    "fan_in": [*((local, _HUB, 0.2) for local in _LOCALS), (_HUB, 6, 0.97)],
    "fan_out": [(1, _HUB, 1.0), *((_HUB, foreigner, 0.24) for foreigner in _FOREIGNERS)],
    "cycle": [(_HUB, 1, 1.0), (1, 6, 0.98), (7, 2, 0.96), (2, _HUB, 0.95)],
    "offshore": [(_HUB, 6, 1.0), (_HUB, 7, 0.7)],
}
_FASHION_IN_JANUARY = np.array([5, 3, 4, 1, 0.5, 2])
_FASHION_IN_DECEMBER = np.array([1, 4, 1, 3, 4, 4])


def days_in(month: int) -> int:
    """Months count from 0."""
    return calendar.monthrange(YEAR, month + 1)[1]


def _business_hours(month: int, count: int, random: np.random.Generator, spare_days: int = 0) -> np.ndarray:
    weekdays = (calendar.weekday(YEAR, month + 1, 1) + np.arange(days_in(month) - spare_days)) % 7
    weights = np.outer(np.where(weekdays < 5, 1, 0.3), _BUSY_HOURS).ravel()
    return pick_index(weights, random.random(count)) + random.random(count)


def everyday_rows(world: World, month: int, count: int, random: np.random.Generator) -> pd.DataFrame:
    """Customers have a usual amount, and mostly pay one of three regular partners at a bank."""
    sure = np.flatnonzero(world.sure_months == month)[:count]
    corridors = np.concatenate([sure, pick_index(world.traffic, random.random(count - len(sure)))])
    sender_banks, recipient_banks = world.corridors[:, corridors]
    senders = world.customers(sender_banks, random.random(count))
    partner = trait(3 * senders + random.integers(3, size=count), "partner")
    recipients = world.customers(
        recipient_banks, np.where(random.random(count) < 0.75, partner, random.random(count))
    )
    tenge = 1.4e7 * np.exp(
        1.2 * ndtri(trait(senders, "wealth")) + 0.6 * random.standard_t(8, count).clip(-7, 7)
    )
    return pd.DataFrame(
        {
            "sender": senders,
            "recipient": recipients,
            "tenge": np.where(random.random(count) < 0.2, np.ceil(tenge / 1e5) * 1e5, tenge),
            "hours": _business_hours(month, count, random),
            "suspended": False,
        }
    )


@dataclass(frozen=True)
class Circles:
    """Groups of customers that each repeat one pattern."""

    world: World
    casts: np.ndarray
    patterns: np.ndarray
    peak_months: np.ndarray
    is_criminal: bool

    @classmethod
    def draw(cls, world: World, count: int, is_criminal: bool, random: np.random.Generator) -> "Circles":
        peak_months = np.linspace(-1, 12, count)
        lateness = peak_months.clip(0, 11)[:, None] / 11
        fashion = (1 - lateness) * _FASHION_IN_JANUARY + lateness * _FASHION_IN_DECEMBER
        # The first of several exponential clocks to ring is a draw by weight.
        patterns = np.array(list(PATTERNS))[(random.exponential(size=fashion.shape) / fashion).argmin(axis=1)]

        # Circles use corridors that everyday payments use too.
        hub_banks = world.home_banks(random.random(count))
        senders, recipients = world.corridors
        countries = world.countries[recipients]
        offshore = np.isin(countries, list(OFFSHORE))
        appeal = np.sqrt(world.traffic) * (countries != HOME_COUNTRY)
        foreign_banks = np.empty((count, 2), np.int64)
        for circle, (hub_bank, pattern) in enumerate(zip(hub_banks, patterns, strict=True)):
            taste = 300 if pattern == "offshore" else 6 if is_criminal else 1
            weights = appeal * np.where(offshore, taste, 1) * np.where(senders == hub_bank, 1, 1e-3)
            foreign_banks[circle] = recipients[pick_index(weights, random.random(2))]
        local_banks = world.home_banks(random.random((count, len(_LOCALS))))
        banks = np.column_stack([hub_banks, local_banks, foreign_banks, foreign_banks])
        # Launderers borrow quiet accounts; an honest firm is as busy as any.
        casts = world.customers(banks, random.random(banks.shape) ** (0.3 if is_criminal else 1))
        return cls(world, casts, patterns, peak_months, is_criminal)

    def episodes(self, month: int, count: int, random: np.random.Generator) -> pd.DataFrame:
        """`count` runs of a pattern, one after the other. A ring lasts a few months, a firm all year."""
        lifetime = 1.5 if self.is_criminal else 12
        circles = pick_index(np.exp(-(((self.peak_months - month) / lifetime) ** 2)), random.random(count))
        legs = pd.DataFrame(
            [(name, step, *leg) for name, legs in PATTERNS.items() for step, leg in enumerate(legs)],
            columns=["pattern", "step", "payer", "payee", "part"],
        )
        rows = pd.DataFrame(
            {
                "episode": np.arange(count),
                "pattern": self.patterns[circles],
                "start": _business_hours(month, count, random, spare_days=2),
                "pace": random.lognormal(0.3 if self.is_criminal else 1.6, 0.8, count),
                "total": random.lognormal(18.4 if self.is_criminal else 17.6, 1.0, count),
            }
        ).merge(legs, on="pattern")
        spread = 0.01 if self.is_criminal else 0.08
        tenge = rows["total"] * rows["part"] * random.lognormal(0, spread, len(rows))
        just_under = REPORTING_THRESHOLD * random.uniform(0.9 if self.is_criminal else 0.7, 1, len(rows))
        # Launderers keep to their banks but change most accounts each time; a firm seldom does.
        casts = self.casts[circles]
        others = self.world.customers(self.world.bank_of(casts), random.random(casts.shape) ** 0.5)
        casts = np.where(random.random(casts.shape) < (0.65 if self.is_criminal else 0.15), others, casts)
        ends = np.take_along_axis(casts[rows["episode"]], rows[["payer", "payee"]].to_numpy(), axis=1)
        return pd.DataFrame(
            {
                "sender": ends[:, 0],
                "recipient": ends[:, 1],
                "tenge": np.where(rows["pattern"] == "structuring", just_under, tenge),
                "hours": rows["start"] + rows["pace"] * (rows["step"] + random.random(len(rows))),
                "suspended": False,
            }
        )


def laundering_rows(
    world: World, rings: Circles, month: int, positives: int, random: np.random.Generator
) -> pd.DataFrame:
    """Rows of which exactly `positives` are suspended. As in the paper, all of those cross a border."""
    # Some suspensions follow no pattern that the register shows.
    candidates = everyday_rows(world, month, len(world.traffic) + positives, random).iloc[::-1]
    unexplained = candidates[crosses_border(world, candidates)].head(positives // 6).assign(suspended=True)

    wanted = positives - len(unexplained)
    rows = rings.episodes(month, wanted, random)
    crossing = crosses_border(world, rows)
    # Reporters miss some legs. Every episode has a leg abroad, so there are always enough to go round.
    missed = np.flatnonzero(crossing & (random.random(len(rows)) < 0.2))[: crossing.sum() - wanted]
    rows["suspended"] = crossing & ~np.isin(np.arange(len(rows)), missed)
    return pd.concat([rows[rows["suspended"].cumsum() <= wanted], unexplained])


def crosses_border(world: World, rows: pd.DataFrame) -> np.ndarray:
    return world.is_abroad(rows["sender"].to_numpy()) | world.is_abroad(rows["recipient"].to_numpy())
