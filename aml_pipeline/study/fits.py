"""Makes a trial's fit and a recipe's blend by the production code, or finds them in the store."""

import json
import time
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import numpy as np
import pandas as pd

from aml_pipeline.graph.embedding import Embedding, column_families
from aml_pipeline.models.blending import Blend, fit_blend
from aml_pipeline.models.fitting import fit_member
from aml_pipeline.models.options import FitOptions
from aml_pipeline.models.registry import BLEND_SOURCE_FILES, FAMILIES, MEMBERS
from aml_pipeline.planning.step import code_version
from aml_pipeline.register.fitting import fit_options
from aml_pipeline.register.model import dataset_of, with_embeddings
from aml_pipeline.store.files import write_json
from aml_pipeline.store.partitions import digest
from aml_pipeline.study.cache import cached
from aml_pipeline.study.holdout import Holdout
from aml_pipeline.study.trials import Trial

if TYPE_CHECKING:
    from aml_pipeline.models.catboost import CatBoost

EXPLAINED_ROWS = 2_000
_SCORING_BATCH = 50_000


@dataclass(frozen=True, eq=False)
class Fit:
    fingerprint: str
    test: np.ndarray
    """A margin for each test row."""
    validation: pd.DataFrame
    """`label`, `weight` and `margin` of the sampled validation rows."""
    facts: dict[str, Any]
    """Those of `fit_member`, and `offered_columns`."""
    importance: pd.DataFrame | None
    """TreeSHAP, for a recipe's CatBoost: `level` (column or family), `name` and `mean_absolute_shap`."""


@dataclass(frozen=True, eq=False)
class Blended:
    blend: Blend
    test: np.ndarray
    """A probability for each test row."""
    seconds: float
    """The members' fits and the search for weights."""


def fit_of(holdout: Holdout, trial: Trial) -> Fit:
    options = _options(holdout, trial)
    fingerprint = digest(
        holdout.fingerprint(trial.register),
        trial.vectors != "none" and holdout.graph_fingerprint,
        (trial.model, trial.columns, trial.vectors, trial.as_in_production),
        (options.recipe, options.threads, options.settings.rounds, options.settings.epochs),
        code_version((*FAMILIES[trial.model].source_files, "register/model.py", "study/fits.py")),
    )
    folder = cached(holdout.home, trial.key, fingerprint, lambda draft: _fit(holdout, trial, draft))
    importance = folder / "importance.parquet"
    return Fit(
        fingerprint,
        np.load(folder / "test.npy"),
        pd.read_parquet(folder / "validation.parquet"),
        json.loads((folder / "facts.json").read_text(encoding="utf-8")),
        pd.read_parquet(importance) if importance.exists() else None,
    )


def blend_of(holdout: Holdout, estimators: list[Trial], fits: dict[str, Fit]) -> Blended:
    """Of one recipe: the home's own members, or beside them the paper's five."""
    options = _options(holdout, estimators[0])
    names = options.settings.members if options.recipe == holdout.home.register.recipe else MEMBERS
    members = {trial.model: fits[trial.key] for trial in estimators if trial.model in names}

    def make(folder: Path) -> None:
        started, rows = time.perf_counter(), members[names[0]].validation
        margins = pd.DataFrame({name: fit.validation["margin"] for name, fit in members.items()})
        blend = fit_blend(margins, rows["label"].to_numpy(), rows["weight"].to_numpy(), options)
        write_json(folder / "blend.json", blend.to_json() | {"seconds": time.perf_counter() - started})

    fingerprint = digest(
        [fit.fingerprint for fit in members.values()],
        options.settings.blend_trials,
        code_version(BLEND_SOURCE_FILES),
    )
    folder = cached(holdout.home, f"{options.recipe}_ensemble", fingerprint, make)
    state = json.loads((folder / "blend.json").read_text(encoding="utf-8"))
    blend = Blend.from_json(state)
    scores = blend.scores(pd.DataFrame({name: fit.test for name, fit in members.items()}))
    seconds = state["seconds"] + sum(fit.facts["fit_seconds"] for fit in members.values())
    return Blended(blend, scores["score"].to_numpy(), seconds)


def vectors_of(holdout: Holdout, trial: Trial) -> Embedding | None:
    if trial.vectors == "none":
        return None
    embedding = holdout.embedding
    if trial.vectors != "random":
        return embedding
    random = np.random.default_rng(holdout.home.settings.compute.seed)
    return replace(embedding, vectors=random.standard_normal(embedding.vectors.shape, np.float32))


def _options(holdout: Holdout, trial: Trial) -> FitOptions:
    return replace(fit_options(holdout.home), recipe=trial.register.recipe)


def _fit(holdout: Holdout, trial: Trial, folder: Path) -> None:
    rows, embedding = holdout.rows(trial.register), vectors_of(holdout, trial)
    options = _options(holdout, trial)
    data = dataset_of(rows.sample, trial.register, embedding)
    data = data.select([*trial.columns, *(column_families() if embedding is not None else ())])
    if trial.vectors in ("whole", "random"):
        # The default recipe thins out the columns that it knows, by their family, to be embeddings.
        data = replace(data, families={})
    held_out = rows.sample["is_validation"].to_numpy()
    validation = data.subset(held_out)
    fitted = fit_member(
        trial.model, data.subset(~held_out), validation, options, refit=trial.as_in_production
    )
    batches = (rows.test[at : at + _SCORING_BATCH] for at in range(0, len(rows.test), _SCORING_BATCH))
    margins = [fitted.model.margin(with_embeddings(batch, embedding)) for batch in batches]
    np.save(folder / "test.npy", np.concatenate(margins))
    judged = {"label": validation.label, "weight": validation.weight, "margin": fitted.validation_margins}
    pd.DataFrame(judged).to_parquet(folder / "validation.parquet")
    write_json(folder / "facts.json", fitted.facts | {"offered_columns": data.features.shape[1]})
    if trial.model == "catboost" and trial.as_in_production:
        sample = rows.test.sample(min(EXPLAINED_ROWS, len(rows.test)), random_state=options.seed)
        shares = cast("CatBoost", fitted.model).contributions(with_embeddings(sample, embedding))
        _importance(shares, dict(data.families)).to_parquet(folder / "importance.parquet")


def _importance(shares: pd.DataFrame, families: dict[str, str]) -> pd.DataFrame:
    """A family's columns are added up within each row first, so that those which cancel count for nothing."""
    levels = {"column": shares, "family": shares.T.groupby(families).sum().T}
    means = {
        level: part.abs().mean().sort_values(ascending=False, kind="stable") for level, part in levels.items()
    }
    return pd.concat(means, names=["level", "name"]).reset_index(name="mean_absolute_shap")
