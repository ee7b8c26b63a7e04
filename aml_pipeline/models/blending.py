"""From the members' margins to one probability."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import expit

from aml_pipeline.errors import Refusal
from aml_pipeline.evaluation.metrics import best_f1_threshold, pr_auc
from aml_pipeline.models.calibration import Platt
from aml_pipeline.models.options import FitOptions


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
    """Fits on validation margins, a column per member. `current` marks the newest fit's among pooled ones."""
    label, weight = np.asarray(label, dtype=bool), np.asarray(weight, dtype=np.float64)
    if options.as_published and current is not None:
        margins, label, weight = margins[current], label[current], weight[current]
    if label.all() or not label.any():
        raise Refusal(
            f"The {len(label):,} validation rows hold {label.sum():,} positives, and calibration needs both "
            "classes. Widen the validation window."
        )
    calibrators = {name: Platt.fit(margins[name].to_numpy(np.float64), label, weight) for name in margins}
    parts = [calibrators[name].log_odds(margins[name].to_numpy(np.float64)) for name in margins]
    if options.as_published:
        parts = [expit(part) for part in parts]
    weights = _search(lambda w: pr_auc(label, _weighted_sum(parts, w), weight) or 0.0, len(parts), options)
    final = None if options.as_published else Platt.fit(_weighted_sum(parts, weights), label, weight)
    blend = Blend(calibrators, dict(zip(margins, weights, strict=True)), final, threshold=0.0)
    return replace(blend, threshold=best_f1_threshold(label, blend.scores(margins)["score"], weight))


def _weighted_sum(parts: list[np.ndarray], weights: list[float]) -> np.ndarray:
    # A matrix product would round a row differently in another batch.
    return sum((weight * part for weight, part in zip(weights, parts, strict=True)), np.zeros(len(parts[0])))


def _search(quality: Callable[[list[float]], float], members: int, options: FitOptions) -> list[float]:
    import optuna

    def shares(raw: list[float]) -> list[float]:
        return [value / sum(raw) for value in raw]

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=options.seed))
    study.optimize(
        lambda trial: quality(shares([trial.suggest_float(str(at), 1e-6, 1) for at in range(members)])),
        n_trials=options.settings.blend_trials,
    )
    return shares(list(study.best_params.values()))
