"""Which fits the study makes."""

from dataclasses import dataclass, replace
from typing import Literal

from aml_pipeline.config.register import RegisterSettings
from aml_pipeline.features import report_fields, rolling_aggregates
from aml_pipeline.features.families import active_families, active_features
from aml_pipeline.features.inputs import BANKS, doubted, lacking
from aml_pipeline.models.registry import FAMILIES, MEMBERS

ESTIMATORS = ("logistic_regression", "random_forest", "xgboost", *MEMBERS)
Vectors = Literal["none", "recipe", "whole", "random"]


@dataclass(frozen=True)
class Trial:
    key: str
    """Names the fit in the store, in logs and in MLflow, so it holds nothing of the user's."""
    title: str
    register: RegisterSettings
    columns: tuple[str, ...]
    """Its features, apart from the banks' vectors."""
    vectors: Vectors
    """The embeddings as the recipe thins them out, with every dimension, or replaced by random ones."""
    model: str = "catboost"
    as_in_production: bool = False
    """Fits again with the validation rows if the recipe does. A comparison of inputs needs no second fit."""


@dataclass(frozen=True)
class Doubt:
    """A doubtful input, and the fit that switches it the other way than the home has it."""

    name: str
    in_use: bool
    switched: Trial


@dataclass(frozen=True)
class Plan:
    estimators: dict[str, list[Trial]]
    """By recipe, the home's own first."""
    ablation: list[Trial]
    controls: dict[str, list[Trial]]
    """By what the banks are added to. The first of each list has no banks."""
    reference: Trial
    """The home's own inputs."""
    doubts: list[Doubt]

    @property
    def trials(self) -> list[Trial]:
        """Each once, and those with the same settings together."""
        own, *others = self.estimators.values()
        ordered = [
            *own,
            *self.ablation,
            *(trial for trials in self.controls.values() for trial in trials),
            self.reference,
            *(doubt.switched for doubt in self.doubts),
            *(trial for trials in others for trial in trials),
        ]
        return list({trial.key: trial for trial in ordered}.values())


def plan_of(register: RegisterSettings, both_recipes: bool) -> Plan:
    recipes = dict.fromkeys([register.recipe, *(("default", "paper") if both_recipes else ())])
    reference = _whole("all_inputs", "As the recipe has them", register)
    ablation = _ablation(reference)
    return Plan(
        {recipe: _estimators(register.model_copy(update={"recipe": recipe})) for recipe in recipes},
        ablation,
        _controls(reference, ablation),
        reference,
        _doubts(register),
    )


def _whole(key: str, title: str, register: RegisterSettings) -> Trial:
    columns = tuple(feature.name for feature in active_features(register))
    return Trial(key, title, register, columns, "none" if lacking(register, BANKS) else "recipe")


def _estimators(register: RegisterSettings) -> list[Trial]:
    numeric = tuple(feature.name for feature in active_features(register) if not feature.categorical)
    trials = []
    for name in ESTIMATORS:
        trial = _whole(f"{register.recipe}_{name}", FAMILIES[name].title, register)
        columns = numeric if name == "xgboost" else trial.columns
        trials.append(replace(trial, model=name, columns=columns, as_in_production=True))
    return trials


def _ablation(reference: Trial) -> list[Trial]:
    """The paper's four nested groups, and then each further family."""
    register = reference.register
    families = {family.name: family.features(register) for family in active_families(register)}
    fields = families.pop(report_fields.FAMILY.name, [])
    base = [feature for feature in fields if feature.topic in ("amount", "timing")]
    groups = {
        "base": base,
        "rolling_aggregates": families.pop(rolling_aggregates.FAMILY.name, []),
        "bank_embeddings": [],
        "other_report_fields": [feature for feature in fields if feature not in base],
        **families,
    }
    trials: list[Trial] = []
    trial = replace(reference, columns=(), vectors="none")
    for name, features in groups.items():
        if features:
            trial = replace(trial, columns=(*trial.columns, *(feature.name for feature in features)))
        elif name == "bank_embeddings" and reference.vectors != "none":
            trial = replace(trial, vectors="whole")
        else:
            continue
        title = "Base: amount and time" if name == "base" else f"+ {name.replace('_', ' ')}"
        trials.append(replace(trial, key=f"up_to_{name}", title=title))
    return trials


def _controls(reference: Trial, ablation: list[Trial]) -> dict[str, list[Trial]]:
    """Do the vectors say more than which bank it is? Random ones say that and nothing else."""
    if reference.vectors == "none":
        return {}
    few = next(trial.columns for trial in ablation if trial.vectors == "whole")
    many = tuple(name for name in reference.columns if name not in BANKS)
    made = {(trial.columns, trial.vectors): trial.key for trial in ablation}

    def beside(context: str, columns: tuple[str, ...]) -> list[Trial]:
        forms: list[tuple[str, str, tuple[str, ...], Vectors]] = [
            ("no_banks", "No banks", columns, "none"),
            ("categories", "Plain categories", (*columns, *BANKS), "none"),
            ("random_vectors", "Random vectors", columns, "random"),
            ("embeddings", "Embeddings", columns, "whole"),
        ]
        return [
            Trial(made.get((names, vectors), f"{context}_{key}"), title, reference.register, names, vectors)
            for key, title, names, vectors in forms
        ]

    return {
        "Base and rolling aggregates": beside("few_inputs", few),
        "Every other feature": [*beside("many_inputs", many), reference],
    }


def _doubts(register: RegisterSettings) -> list[Doubt]:
    columns, withheld = register.columns, doubted(register)
    # A value cannot be masked where outcomes are the only label, so there its whole column is left out.
    names = [
        entry if entry in withheld else entry.partition("=")[0]
        for entry in ("delay_hours", *columns.doubtful)
    ]
    doubts = []
    for number, name in enumerate(dict.fromkeys(names), start=1):
        dropped = name.partition("=")[0] in register.features.drop
        if dropped or (name == "delay_hours" and not columns.maps("reported_at")):
            continue
        changed = _let_in(register, name) if name in withheld else _left_out(register, name)
        trial = _whole(f"doubtful_{number}", f"Doubtful input {number}", changed)
        doubts.append(Doubt(name, name not in withheld, trial))
    return doubts


def _let_in(register: RegisterSettings, entry: str) -> RegisterSettings:
    columns = register.columns
    changes = {
        "doubtful": tuple(other for other in columns.doubtful if other != entry),
        # A column that only `doubtful` named must stay an input.
        "categorical": tuple(name for name in columns.inputs.values() if name not in columns.numeric),
    }
    return register.model_copy(update={"columns": columns.model_copy(update=changes)})


def _left_out(register: RegisterSettings, name: str) -> RegisterSettings:
    features = register.features.model_copy(update={"drop": (*register.features.drop, name)})
    return register.model_copy(update={"features": features})
