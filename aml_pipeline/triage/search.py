"""The search for a recipe: one change at a time, each judged by the same rule and entered in a ledger."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from statistics import fmean

from aml_pipeline.config.alerts import AlertStudySettings
from aml_pipeline.triage import tuning
from aml_pipeline.triage.recipe import BASELINE_FAMILIES, DEFAULT, FAMILIES, LEADER, Recipe
from aml_pipeline.triage.validation import SCORING_REPEATS, CrossValidation

AVERAGED_SEEDS = 3
Change = Callable[[Recipe], Recipe]


@dataclass(frozen=True)
class Experiment:
    number: int
    stage: str
    change: str
    recipe: Recipe
    aucs: tuple[float, ...]
    """By repeat. They end at the first repeat that did not rise, since that settles it."""
    gains: tuple[float, ...]
    accepted: bool

    def as_row(self) -> dict[str, object]:
        complete = len(self.aucs) == len(SCORING_REPEATS)
        gains = dict(zip(SCORING_REPEATS, self.gains, strict=False))
        return {
            "number": self.number,
            "stage": self.stage,
            "change": self.change,
            **{f"gain_{repeat}": gains.get(repeat) for repeat in SCORING_REPEATS},
            "mean_gain": fmean(self.gains) if complete and self.gains else None,
            "mean_roc_auc": fmean(self.aucs) if complete else None,
            "accepted": self.accepted,
        }


def passes(gains: Sequence[float], min_gain: float) -> bool:
    """The acceptance rule."""
    return len(gains) == len(SCORING_REPEATS) and min(gains) > 0 and fmean(gains) >= min_gain


class Search:
    def __init__(
        self,
        validation: CrossValidation,
        settings: AlertStudySettings,
        report: Callable[[Experiment], None] = lambda experiment: None,
    ) -> None:
        self._validation, self._settings, self._report = validation, settings, report
        self._available = validation.alerts.families
        baseline = Recipe(BASELINE_FAMILIES).within(self._available)
        self.recipe = baseline if baseline.families else Recipe(DEFAULT.families).within(self._available)
        self.ledger: list[Experiment] = []

    def run(self) -> Recipe:
        aucs = tuple(self._auc(self.recipe, repeat) for repeat in SCORING_REPEATS)
        self._enter(Experiment(1, "baseline", ", ".join(self.recipe.families), self.recipe, aucs, (), True))
        self._until_settled("families", self._family_changes())
        self._until_settled("model", self._model_changes())
        self._until_settled("members", self._member_changes())
        for name in self.recipe.members[1:]:
            others = tuple(member for member in self.recipe.members if member != name)
            self._judge("leave one out", f"without {name}", replace(self.recipe, members=others))
        for name in self.recipe.families:
            if rest := set(self.recipe.families) - {name}:
                self._judge("leave one out", f"without {FAMILIES[name]}", self.recipe.with_families(rest))
        return self.recipe

    def _family_changes(self) -> dict[str, Change]:
        def add(name: str, recipe: Recipe) -> Recipe:
            return recipe.with_families({*recipe.families, name})

        absent = [name for name in self._available if name not in self.recipe.families]
        return {FAMILIES[name]: partial(add, name) for name in absent}

    def _model_changes(self) -> dict[str, Change]:
        # Each is chosen once, when its turn first comes, and a re-test offers the same choice again.
        trials = self._settings.tuning_trials
        quantile = cache(lambda: tuning.selection_quantile(self._validation, self.recipe))
        tuned = cache(lambda: tuning.leader_settings(self._validation, self.recipe, trials))
        changes: dict[str, Change] = {
            "Optuna tuning": lambda recipe: replace(recipe, tuned={LEADER: tuned()}),
            "Null-importance selection": lambda recipe: replace(recipe, selection=quantile()),
            "Monotone constraints": lambda recipe: replace(recipe, monotone=True),
            "Seed averaging": lambda recipe: replace(recipe, seeds=AVERAGED_SEEDS),
        }
        if not trials:
            del changes["Optuna tuning"]
        return changes

    def _member_changes(self) -> dict[str, Change]:
        def add(name: str, recipe: Recipe) -> Recipe:
            tuned = dict(recipe.tuned)
            if name == "spline_logistic":
                tuned[name] = tuning.spline_penalty(self._validation, recipe)
            return replace(recipe, members=(*recipe.members, name), tuned=tuned)

        return {f"with {name}": partial(add, name) for name in self._settings.challengers}

    def _until_settled(self, stage: str, changes: Mapping[str, Change]) -> None:
        """Ends when every rejected change has been tried against the recipe as it then is."""
        waiting, tried_against = dict(changes), dict[str, Recipe]()
        while due := [name for name in waiting if tried_against.get(name) != self.recipe]:
            for name in due:
                title = f"{stage}, re-test" if name in tried_against else stage
                tried_against[name] = self.recipe
                if self._judge(title, name, waiting[name](self.recipe)):
                    del waiting[name]

    def _judge(self, stage: str, change: str, candidate: Recipe) -> bool:
        aucs, gains = [], []
        for repeat in SCORING_REPEATS:
            aucs.append(self._auc(candidate, repeat))
            gains.append(aucs[-1] - self._auc(self.recipe, repeat))
            if gains[-1] <= 0:
                break
        accepted = passes(gains, self._settings.min_gain)
        number = len(self.ledger) + 1
        self._enter(Experiment(number, stage, change, candidate, tuple(aucs), tuple(gains), accepted))
        if accepted:
            self.recipe = candidate
        return accepted

    def _auc(self, recipe: Recipe, repeat: int) -> float:
        return self._validation.out_of_fold(recipe, repeat).auc

    def _enter(self, experiment: Experiment) -> None:
        self.ledger.append(experiment)
        self._report(experiment)
