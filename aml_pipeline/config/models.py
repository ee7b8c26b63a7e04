"""Settings for the model families and their blend."""

from pydantic import Field, field_validator

from aml_pipeline.config.section import Section
from aml_pipeline.models.registry import MEMBERS


class ModelSettings(Section):
    """The model families and their blend."""

    members: tuple[str, ...] = MEMBERS
    """The families that are trained and blended."""
    rounds: int | None = Field(None, ge=1)
    """Trees in each booster and forest. Default: the recipe's own number."""
    epochs: int | None = Field(None, ge=1)
    """Epochs of each network. Default: the recipe's own number."""
    blend_trials: int = Field(500, ge=1)
    """Optuna trials in the search for blending weights."""

    @field_validator("members")
    @classmethod
    def _are_known(cls, members: tuple[str, ...]) -> tuple[str, ...]:
        if not members or not set(members) <= set(MEMBERS):
            raise ValueError(f"choose one or more of {', '.join(MEMBERS)}")
        return tuple(name for name in MEMBERS if name in members)
