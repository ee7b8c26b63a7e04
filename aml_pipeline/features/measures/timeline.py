"""Trailing windows over the rows of each key, in time that hardly grows with a window's size.

Rows are in time order, a tick is a microsecond, and the key 0 is nobody: it gets NaN for every figure.
"""

from dataclasses import dataclass

import numpy as np
from numba import njit

HOUR = 3_600_000_000
DAY = 24 * HOUR


@dataclass(frozen=True)
class Window:
    """For each row that asked, a stretch of a timeline's `rows`."""

    rows: np.ndarray
    start: np.ndarray
    stop: np.ndarray
    keys: np.ndarray

    @property
    def count(self) -> np.ndarray:
        return np.where(self.keys, self.stop - self.start, np.nan)

    @property
    def first(self) -> np.ndarray:
        """The earliest row, or -1."""
        return self._row_at(self.start)

    @property
    def last(self) -> np.ndarray:
        return self._row_at(self.stop - 1)

    def _row_at(self, places: np.ndarray) -> np.ndarray:
        return np.where((self.start < self.stop) & (self.keys > 0), self.rows.take(places, mode="clip"), -1)


class Timeline:
    def __init__(self, keys: np.ndarray, ticks: np.ndarray) -> None:
        self._keys, self._ticks = keys, ticks
        # The last, empty stretch answers for keys that have no rows here.
        self._starts = np.append(0, np.bincount(keys).cumsum()).astype(np.int32)
        self.rows = np.empty(len(keys), np.int32)
        """By key, then by time."""
        _group(keys, self._starts.copy(), self.rows)

    def seen_by(self, keys: np.ndarray, ticks: np.ndarray) -> "View":
        return View(self, keys, ticks)

    def starts(self, keys: int) -> np.ndarray:
        """Where in `rows` each of the first so many keys begins."""
        return self._starts.take(np.arange(keys), mode="clip")

    def places(self, keys: np.ndarray, bounds: np.ndarray) -> np.ndarray:
        """Where in `rows` each key's first row after its bound is. The bounds must not fall."""
        places = np.empty(len(keys), np.int32)
        _merge(self._keys, self._ticks, self._starts.copy(), keys, bounds, places)
        return places


class View:
    """A timeline as some rows see it, each under its own key and at its own time."""

    def __init__(self, timeline: Timeline, keys: np.ndarray, ticks: np.ndarray) -> None:
        self._timeline, self._keys, self._ticks = timeline, keys, ticks
        self._places: dict[int, np.ndarray] = {}

    def last(self, days: int) -> Window:
        """The row's own instant and the days before it. A row exactly that much older is outside."""
        return self._window(days * DAY, 0)

    def earlier(self, days: int) -> Window:
        """The same without the row's own instant."""
        return self._window(days * DAY, 1)

    def instant(self) -> Window:
        return self._window(1, 0)

    def days_before(self, days: int) -> Window:
        """The whole days before the row's own."""
        eve = View(self._timeline, self._keys, self._ticks // DAY * DAY - 1)
        return eve.last(days)

    def _window(self, *ages: int) -> Window:
        for age in set(ages) - set(self._places):
            self._places[age] = self._timeline.places(self._keys, self._ticks - age)
        return Window(self._timeline.rows, self._places[ages[0]], self._places[ages[1]], self._keys)


class Totals:
    """Exact sums of whole numbers, so that no figure depends on the rows outside its window."""

    def __init__(self, timeline: Timeline, values: np.ndarray) -> None:
        self._running = np.zeros((len(values) + 1, 2), np.int64)
        _accumulate(values.astype(np.int64, copy=False), timeline.rows, self._running)

    def within(self, window: Window, opening: "Totals | None" = None) -> np.ndarray:
        """`opening` holds what is taken off at the window's start, if that is not the same."""
        sums = np.empty(len(window.keys))
        _differences(self._running, (opening or self)._running, window.start, window.stop, window.keys, sums)
        return sums


def largest(values: np.ndarray, window: Window) -> np.ndarray:
    """NaN where the window has no number."""
    tree, found = np.empty(2 * len(values)), np.empty(len(window.keys))
    np.take(values, window.rows, out=tree[len(values) :], mode="clip")
    _maxima(tree, window.start, window.stop, window.keys, found)
    return found


def at(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """The values of these rows, and NaN for the row -1."""
    return np.where(rows >= 0, values[rows], np.nan)


def ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    return above / np.where(below == 0, np.nan, below)


# The kernels are given their outputs: allocating in compiled code would lengthen the compile.
compiled = njit(cache=True, nogil=True, error_model="numpy")


@compiled
def _group(keys: np.ndarray, cursors: np.ndarray, rows: np.ndarray) -> None:
    for row in range(len(keys)):
        rows[cursors[keys[row]]] = row
        cursors[keys[row]] += 1


@compiled
def _merge(
    keys: np.ndarray,
    ticks: np.ndarray,
    cursors: np.ndarray,
    asked: np.ndarray,
    bounds: np.ndarray,
    places: np.ndarray,
) -> None:
    row = 0
    for question in range(len(asked)):
        while row < len(keys) and ticks[row] <= bounds[question]:
            cursors[keys[row]] += 1
            row += 1
        places[question] = cursors[asked[question] if asked[question] < len(cursors) else -1]


@compiled
def _accumulate(values: np.ndarray, rows: np.ndarray, running: np.ndarray) -> None:
    """In two halves, since a month of a weak currency overflows 64 bits."""
    for place in range(len(rows)):
        running[place + 1, 0] = running[place, 0] + (values[rows[place]] >> 32)
        running[place + 1, 1] = running[place, 1] + (values[rows[place]] & 0xFFFFFFFF)


@compiled
def _differences(
    closing: np.ndarray,
    opening: np.ndarray,
    start: np.ndarray,
    stop: np.ndarray,
    keys: np.ndarray,
    sums: np.ndarray,
) -> None:
    for row in range(len(keys)):
        upper = closing[stop[row], 0] - opening[start[row], 0]
        lower = closing[stop[row], 1] - opening[start[row], 1]
        sums[row] = (upper + (lower >> 32)) * 4294967296.0 + (lower & 0xFFFFFFFF) if keys[row] else np.nan


@compiled
def _maxima(
    tree: np.ndarray, start: np.ndarray, stop: np.ndarray, keys: np.ndarray, found: np.ndarray
) -> None:
    """A segment tree, whose leaves are the upper half of `tree`."""
    leaves = len(tree) // 2
    for node in range(leaves - 1, 0, -1):
        left, right = tree[2 * node], tree[2 * node + 1]
        tree[node] = left if left > right or right != right else right
    for row in range(len(keys)):
        low, high, best = start[row] + leaves, stop[row] + leaves, -np.inf
        while keys[row] and low < high:
            if low & 1 and tree[low] > best:
                best = tree[low]
            if high & 1 and tree[high - 1] > best:
                best = tree[high - 1]
            low, high = (low + 1) >> 1, high >> 1
        found[row] = best if best > -np.inf else np.nan
