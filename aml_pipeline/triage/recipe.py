"""A recipe: the feature families and models that rank alerts. The search changes one part at a time."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, Self

HISTORY_FAMILIES = {
    "amounts": "Amount statistics",
    "rhythm": "Volume and rhythm",
    "burst": "Final burst",
    "behaviour": "Pass-through and cash-out",
    "windows": "Time windows",
    "contrasts": "Recent against history",
    "interactions": "Cell interactions",
    "exponentials": "Exponential aggregates",
}
FITTED_HISTORY_FAMILIES = {
    "normalised": "Type-normalised amounts",
    "components": "Principal components of levels",
    "thresholds": "Threshold shares",
    "histograms": "Amount histograms",
    "ranks": "Rank and Yeo-Johnson amounts",
    "neighbours": "Rate among nearest alerts",
    "density": "Class density ratio",
    "nested": "Transaction-level model",
}
PROFILE_FAMILIES = {
    "numbers": "Numeric columns",
    "flags": "Yes-or-no columns",
    "categories": "Frequency-encoded categories",
    "notes": "TF-IDF of notes",
    "imputed": "Multiple imputation",
    "variables": "Analytic-SQL variables",
}
FAMILIES = HISTORY_FAMILIES | {"date": "Alert date"} | FITTED_HISTORY_FAMILIES | PROFILE_FAMILIES
BASELINE_FAMILIES = ("amounts", "rhythm", "numbers", "flags", "categories")
"""Where the search starts."""

LEADER = "lightgbm"
"""The member that every recipe has, and that judges feature families."""
MEMBER_SETTINGS: dict[str, tuple[int | None, dict[str, Any]]] = {
    LEADER: (
        250,
        {
            "learning_rate": 0.035,
            "num_leaves": 8,
            "feature_fraction": 0.5,
            "lambda_l2": 30,
            "min_data_in_leaf": 30,
        },
    ),
    "xgboost": (250, {"eta": 0.03, "max_depth": 3}),
    "catboost": (300, {"learning_rate": 0.05, "depth": 4}),
    "random_forest": (150, {"max_depth": 10, "min_samples_leaf": 15, "max_samples": 0.5}),
    "spline_logistic": (None, {}),
}
"""Each member's rounds and settings. Alerts are few and their labels noisy, so trees are small."""


@dataclass(frozen=True)
class Recipe:
    families: tuple[str, ...]
    members: tuple[str, ...] = (LEADER,)
    tuned: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """By member, what is laid over its `MEMBER_SETTINGS`."""
    selection: float | None = None
    """Keeps the features whose importance is above this quantile of theirs under shuffled labels."""
    seeds: int = 1
    """Fits of the leader that are averaged."""
    monotone: bool = False
    """Holds the leader to the direction of each feature that has a clear one in the training rows."""

    def with_families(self, families: Iterable[str]) -> Self:
        chosen = set(families)
        return replace(self, families=tuple(name for name in FAMILIES if name in chosen))

    def within(self, available: Iterable[str]) -> Self:
        """Without the families that the data cannot feed."""
        return self.with_families(set(self.families) & set(available))

    def for_member(self, name: str) -> Self:
        """Just what decides one member's margins, so that equal fits are recognised."""
        own = replace(self, members=(name,), tuned={name: dict(self.tuned.get(name, {}))})
        return own if name == LEADER else replace(own, seeds=1, monotone=False)

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> Self:
        fields: dict[str, Any] = {k: tuple(v) if isinstance(v, list) else v for k, v in stored.items()}
        return cls(**fields)

    @classmethod
    def accepted(cls, path: Path) -> Self | None:
        """What the last study left in `path`, if there was one."""
        if not path.exists():
            return None
        stored = json.loads(path.read_text(encoding="utf-8"))
        return cls.from_dict({key: value for key, value in stored.items() if key != "offered"})


def never_offered(path: Path, available: Iterable[str]) -> list[str]:
    """The families that the data could not yet feed when the study left its recipe in `path`."""
    offered = json.loads(path.read_text(encoding="utf-8")).get("offered", ())
    return [name for name in available if name not in offered]


DEFAULT = Recipe((*HISTORY_FAMILIES, "numbers", "flags", "categories", "notes"), (LEADER, "catboost"))
"""What ranks alerts until a study has accepted another recipe."""
