"""From the members' margins to one probability."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from aml_pipeline.errors import Refusal
from aml_pipeline.evaluation.metrics import best_f1_threshold, pr_auc
from aml_pipeline.models.calibration import Platt, log_loss
from aml_pipeline.models.options import FitOptions
from aml_pipeline.models.registry import FAMILIES

LOSS_SCALE = 0.15
"""A member whose log loss is higher by this many nats per positive starts with 1/e of the weight."""
POSITIVES_FOR_HALF_TILT = 500
"""The search may scale a weight by e to the power of positives / (positives + this)."""


@dataclass(frozen=True)
class Blend:
    calibrators: dict[str, Platt]
    weights: dict[str, float]
    """They sum to 1."""
    final: Platt | None
    """Calibrates the weighted sum of log-odds. None in the paper's recipe, which sums probabilities."""
    threshold: float
    """Flagging scores at or above it gave the best F1 on the validation rows."""

    def scores(self, margins: pd.DataFrame) -> pd.DataFrame:
        """`score`, and each member's own calibrated probability as `score_<member>`."""
        log_odds = {
            name: calibrator.log_odds(margins[name].to_numpy(np.float64))
            for name, calibrator in self.calibrators.items()
        }
        own = {f"score_{name}": expit(values) for name, values in log_odds.items()}
        weights = list(self.weights.values())
        if self.final is None:
            score = np.minimum(_weighted_sum(list(own.values()), weights), 1.0)
        else:
            score = expit(self.final.log_odds(_weighted_sum(list(log_odds.values()), weights)))
        return pd.DataFrame({"score": score} | own, index=margins.index)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, state: dict[str, Any]) -> Self:
        calibrators = {name: Platt(**line) for name, line in state["calibrators"].items()}
        weights = {name: state["weights"][name] for name in calibrators}
        return cls(calibrators, weights, state["final"] and Platt(**state["final"]), state["threshold"])


def fit_blend(
    margins: pd.DataFrame,
    label: np.ndarray,
    weight: np.ndarray,
    options: FitOptions,
    current: np.ndarray | None = None,
) -> Blend:
    """Fits on validation margins, a column per member.

    Where several fits' rows are pooled, `current` marks the newest's. The paper's recipe reads those alone.
    """
    label, weight = np.asarray(label, dtype=bool), np.asarray(weight, dtype=np.float64)
    if options.as_published and current is not None:
        margins, label, weight = margins[current], label[current], weight[current]
    if label.all() or not label.any():
        raise Refusal(
            f"The {len(label):,} validation rows hold {label.sum():,} positives, and calibration needs both "
            "classes. Widen the validation window."
        )
    columns = {name: margins[name].to_numpy(np.float64) for name in margins}
    blend = (_as_published if options.as_published else _shrunk)(columns, label, weight, options)
    return replace(blend, threshold=best_f1_threshold(label, blend.scores(margins)["score"], weight))


def _as_published(
    margins: dict[str, np.ndarray], label: np.ndarray, weight: np.ndarray, options: FitOptions
) -> Blend:
    calibrators = {name: Platt.fit(margin, label, weight) for name, margin in margins.items()}
    parts = [expit(calibrators[name].log_odds(margin)) for name, margin in margins.items()]
    weights = _search(parts, label, weight, dict.fromkeys(margins, (1e-6, 1.0)), options)
    return Blend(calibrators, weights, final=None, threshold=0.0)


def _shrunk(
    margins: dict[str, np.ndarray], label: np.ndarray, weight: np.ndarray, options: FitOptions
) -> Blend:
    """Log loss, which is steadier than PR-AUC, sets the weights roughly, and the search may only tilt them.

    Left free, it gives most of the weight to whichever member was lucky with a few positives.
    """
    calibrators = {name: Platt.fit_cautiously(margin, label, weight) for name, margin in margins.items()}
    parts = [calibrators[name].log_odds(margin) for name, margin in margins.items()]
    losses = np.array([log_loss(part, label, weight) for part in parts])
    rarer = min(weight[label].sum(), weight[~label].sum())
    priors = [FAMILIES[name].prior if name in FAMILIES else 1.0 for name in margins]
    rough = priors * softmax(-losses / rarer / LOSS_SCALE)
    tilt = np.exp(label.sum() / (label.sum() + POSITIVES_FOR_HALF_TILT))
    ranges = {name: (share / tilt, share * tilt) for name, share in zip(margins, rough, strict=True)}
    weights = _search(parts, label, weight, ranges, options)
    final = Platt.fit_cautiously(_weighted_sum(parts, weights.values()), label, weight)
    return Blend(calibrators, weights, final, threshold=0.0)


def _weighted_sum(parts: list[np.ndarray], weights: Iterable[float]) -> np.ndarray:
    # A matrix product would round a row differently in another batch.
    return sum((weight * part for weight, part in zip(weights, parts, strict=True)), np.zeros(len(parts[0])))


def _search(
    parts: list[np.ndarray],
    label: np.ndarray,
    weight: np.ndarray,
    ranges: dict[str, tuple[float, float]],
    options: FitOptions,
) -> dict[str, float]:
    """The weights with the best PR-AUC that Optuna finds, each within its range before they are scaled."""
    import optuna

    # A negative that is below every positive in every part cannot affect PR-AUC.
    matter = np.any([part >= part[label].min() for part in parts], axis=0)
    parts, label, weight = [part[matter] for part in parts], label[matter], weight[matter]

    def weights_of(trial: optuna.trial.BaseTrial) -> dict[str, float]:
        raw = {
            name: low + (high - low) * trial.suggest_float(name, 0, 1) for name, (low, high) in ranges.items()
        }
        return {name: float(value / sum(raw.values())) for name, value in raw.items()}

    def quality(trial: optuna.Trial) -> float:
        return pr_auc(label, _weighted_sum(parts, weights_of(trial).values()), weight) or 0.0

    trials = options.settings.blend_trials
    # TPE's own arithmetic is most of the cost, and narrow ranges need little of it.
    sampler = optuna.samplers.TPESampler(
        seed=options.seed, n_startup_trials=10 if options.as_published else trials * 3 // 4
    )
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(direction="maximize", sampler=sampler)
    study.optimize(quality, n_trials=trials)
    return weights_of(study.best_trial)
