"""The monitoring figures and their limits. Each limit widens where few rows make its figure noisy."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

import numpy as np
import pandas as pd

from aml_pipeline.evaluation.drift import Profile, compare, profile
from aml_pipeline.features import report_fields
from aml_pipeline.planning.step import verdict

FEWEST_ROWS = 200
USUAL_WEEKS = 8
TOP_SHARE = 0.05
_LARGE_SHIFT = 0.25
_RAW = report_fields.FAMILY.name
# These follow the calendar, so a part month or a new month always differs in them.
_CALENDAR_FIELDS = ("weekday", "weekend", "calendar_month")


class Figure(NamedTuple):
    """A figure passes while it is at most its limit. One that cannot be judged yet has no limit."""

    check: str
    subject: str
    value: float | None
    limit: float | None
    message: str

    @property
    def passed(self) -> bool:
        return self.value is None or self.limit is None or self.value <= self.limit


class Reference(NamedTuple):
    profile: Profile
    rows: float
    """How many unweighted rows it is worth."""
    restless: Sequence[str]
    """The features that were already on the move within it."""


def reference_of(rows: pd.DataFrame, names: list[str]) -> Reference:
    """From training rows with their `weight` and `reported_at`."""
    weight, is_older = rows["weight"], rows["reported_at"] < rows["reported_at"].median()
    if not is_older.any():
        return Reference(profile(rows[names], weight), 0, [])
    older, newer = rows.loc[is_older, names], rows.loc[~is_older, names]
    moved = compare(profile(older), newer)
    restless = moved.loc[moved["psi"] > _LARGE_SHIFT + _psi_noise(len(older), len(newer)), "column"]
    return Reference(profile(rows[names], weight), weight.sum() ** 2 / (weight**2).sum(), list(restless))


def not_judged(check: str, subject: str, why: str, value: float | None = None) -> Figure:
    return Figure(check, subject, value, None, f"Not judged: {why}.")


def verdicts(figures: Iterable[Figure]) -> dict[str, dict[str, object]]:
    """Each check speaks by its failed figures, or else by the one nearest to its limit."""
    by_check: dict[str, list[Figure]] = {}
    for figure in figures:
        by_check.setdefault(figure.check, []).append(figure)
    found = {}
    for check, own in by_check.items():
        failed = [figure for figure in own if not figure.passed]
        telling = failed or [max(own, key=lambda f: (f.value or 0) / f.limit if f.limit else -1)]
        found[check] = verdict(not failed, " ".join(figure.message for figure in telling))
    return found


def feature_drift(reference: Reference, family: str, names: Sequence[str], rows: pd.DataFrame) -> Figure:
    """The report's own fields are judged by the worst. Other families are judged by the median of their
    steady features, since some move by construction: long counts grow while history builds up."""
    passed_over = _CALENDAR_FIELDS if family == _RAW else reference.restless
    watched = {name: reference.profile[name] for name in names if name not in passed_over}
    if not watched:
        return not_judged("feature_drift", family, f"no feature of {family} was steady in training")
    if min(len(rows), reference.rows) < FEWEST_ROWS:
        return not_judged("feature_drift", family, f"drift takes {FEWEST_ROWS} rows on each side")
    psi = compare(watched, rows).set_index("column")["psi"]
    value = float(psi.max() if family == _RAW else psi.median())
    # A few days are one state of every rolling window, and may be a weekend.
    fewest_days = 3 if family == _RAW else 14
    if (rows["reported_at"].max() - rows["reported_at"].min()).days + 1 < fewest_days:
        return not_judged("feature_drift", family, f"drift of {family} takes {fewest_days} days", value)
    limit = (_LARGE_SHIFT if family == _RAW else 1.0) + _psi_noise(len(rows), reference.rows)
    which = f"the field that moved most ({psi.idxmax()})" if family == _RAW else "the median steady feature"
    message = (
        f"In {family}, {which} has a population stability index of {value:.2f} against the model's "
        f"training rows (0 is no change; limit {limit:.2f})."
    )
    return Figure("feature_drift", family, value, limit, message)


def missing_values(reference: Reference, family: str, names: Sequence[str], rows: pd.DataFrame) -> Figure:
    """The rise in empty values over the month or on its worst day, so that one bad file shows at once."""
    if not (len(rows) and names and reference.rows):
        return not_judged("missing_values", family, "there are no rows to compare")
    before = pd.Series({name: reference.profile[name]["shares"][-1] for name in names})
    empty = rows[list(names)].isna()
    days = empty.groupby(rows["reported_at"].dt.strftime("on %Y-%m-%d"))
    rises = pd.concat([empty.mean().to_frame("this month").T, days.mean()]) - before
    counts = pd.concat([pd.Series({"this month": len(rows)}), days.size()])
    # One raw field can fail alone. A derived family loses many features at once, or none through a fault.
    values = rises.max(axis=1) if family == _RAW else rises.clip(lower=0).mean(axis=1)
    limits = 0.15 + 2 * np.sqrt(1 / counts + 1 / reference.rows)
    when = (values - limits).idxmax()
    what = f"of {rises.loc[when].idxmax()}" if family == _RAW else "of the average feature"
    value = max(float(values[when]), 0.0)
    message = (
        f"In {family}, the share of empty values {what} is {100 * value:.0f} percentage points higher {when} "
        f"than in the model's training rows (limit {100 * limits[when]:.0f})."
    )
    return Figure("missing_values", family, value, float(limits[when]), message)


def score_drift(scores: np.ndarray, validation: np.ndarray, weight: np.ndarray) -> Figure:
    """Looks at the top alone: shifts among the lowest scores change nobody's work."""
    if min(len(scores), len(validation)) < FEWEST_ROWS:
        return not_judged("score_drift", "scores", f"it takes {FEWEST_ROWS} scores on each side")
    cut = np.quantile(validation, 1 - TOP_SHARE, weights=weight, method="inverted_cdf")
    usual, high = np.average(validation > cut, weights=weight), int((scores > cut).sum())
    value, limit = _factor(high, usual * len(scores), 3)
    message = (
        f"{high / len(scores):.1%} of the rows score above {cut:.2g}, against {usual:.1%} of the model's "
        f"validation rows: {_apart(value, limit)}."
    )
    return Figure("score_drift", "scores", value, limit, message)


def volume(counts: pd.Series, start: datetime) -> Figure:
    """`counts` has the rows of each finished day, zeros included, from some weeks before `start`."""
    days, usual = _beside_usual(counts, start, pd.Series.mean)
    if len(days) < 3:
        return not_judged("volume", "rows", "it takes three finished days, and two weeks before the month")
    if max(days.sum(), usual.sum()) < 30:
        return not_judged("volume", "rows", "it takes 30 rows, found or usual")
    # In a short stretch, a holiday or two weigh heavily.
    value, limit = _factor(days.sum(), usual.sum(), 1.5 if len(days) >= 14 else 2.5)
    message = (
        f"{days.sum():,} rows came in {len(days)} finished days, where the same weekdays usually bring "
        f"{usual.sum():,.0f}: {_apart(value, limit)}."
    )
    return Figure("volume", "rows", value, limit, message)


def days_without_rows(counts: pd.Series, start: datetime) -> Figure:
    """Counts only weekdays that are reliably busy, so quiet weekends and thin registers pass."""
    days, usual = _beside_usual(counts, start, lambda weekday: weekday.quantile(0.25))
    if days.empty:
        return not_judged(
            "days_without_rows", "days", "it takes a finished day, and two weeks before the month"
        )
    silent = days.index[(days == 0) & (usual >= 10)]
    message = f"None of {len(days)} finished days lacks rows where its weekday usually has them."
    if len(silent):
        listed = ", ".join(silent[:5].strftime("%Y-%m-%d"))
        more = f" and {len(silent) - 5} more days" if len(silent) > 5 else ""
        message = (
            f"No row is dated {listed}{more}, where the weekday usually has some: a missing file, or a "
            "holiday."
        )
    return Figure("days_without_rows", "days", len(silent), 0, message)


def unseen(subject: str, share: float, usual: float, mentions: int) -> Figure:
    """`subject` is `banks` or `parties`. The limit takes away a part of those that are usually known."""
    part, meaning = {
        "banks": (0.1, "are not in the model's graph, against {:.1%} in its validation rows"),
        "parties": (0.4, "did not appear in the 90 days before the month, against {:.1%} a month earlier"),
    }[subject]
    limit = usual + part * (1 - usual) + 1.5 / math.sqrt(mentions)
    message = f"{share:.1%} of the rows' {subject} {meaning.format(usual)} (limit {min(limit, 1):.1%})."
    return Figure(f"unseen_{subject}", subject, share, limit, message)


def calibration(months: Iterable[Mapping[str, object]]) -> Figure:
    """Of the newest month of `monthly_metrics` whose labels are all due."""
    rows = pd.DataFrame(
        list(months),
        columns=["month", "model", "provisional", "label_coverage", "positives", "expected_positives"],
    )
    due = rows[
        (rows["model"] == "ensemble") & ~rows["provisional"].astype(bool) & (rows["label_coverage"] > 0)
    ]
    if due.empty:
        return not_judged("calibration", "ensemble", "no scored month has labels that are all due")
    newest = due.sort_values("month").iloc[-1]
    value, limit = _factor(newest["positives"], newest["expected_positives"], 2)
    message = (
        f"The labelled rows of {newest['month']} hold {newest['positives']:,.0f} positives, where their "
        f"scores add up to {newest['expected_positives']:,.1f}: {_apart(value, limit)}."
    )
    return Figure("calibration", "ensemble", value, limit, message)


def _beside_usual(
    counts: pd.Series, start: datetime, usual: Callable[[pd.Series], float]
) -> tuple[pd.Series, pd.Series]:
    """The days from `start`, and for each the `usual` count of its weekday before then."""
    before, days = counts[counts.index < start], counts[counts.index >= start]
    # An outage of a week or more says nothing of the usual.
    silence = (before == 0).groupby((before > 0).cumsum()).transform("sum")
    before = before[(before > 0) | (silence < 7)]
    if len(before) < 14 or before.index.day_of_week.nunique() < 7:
        return days[:0], days[:0]
    by_weekday = before.groupby(before.index.day_of_week).agg(usual)
    return days, pd.Series(by_weekday[days.index.day_of_week].to_numpy(), days.index)


def _psi_noise(rows: float, other_rows: float) -> float:
    """What chance alone seldom exceeds: PSI is then about chi-squared over the bins, times this sum."""
    return 50 * (1 / rows + 1 / other_rows)


def _factor(found: float, expected: float, tolerated: float) -> tuple[float, float]:
    """How many times the larger count is the smaller, and the limit after two standard errors of a count."""
    ratio = (float(found) + 1) / (float(expected) + 1)
    return max(ratio, 1 / ratio), tolerated * math.exp(2 / math.sqrt(expected + 1))


def _apart(value: float, limit: float) -> str:
    return f"a factor of {value:.1f} apart (limit {limit:.1f})"
