"""What a fit is told besides its rows."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from aml_pipeline.config.models import ModelSettings


@dataclass(frozen=True)
class FitOptions:
    recipe: Literal["default", "paper"] = "default"
    seed: int = 0
    threads: int = 1
    settings: ModelSettings = field(default_factory=ModelSettings)
    overrides: Mapping[str, Any] = field(default_factory=dict)
    """Hyper-parameters under the library's own names, laid over the recipe's."""
    rounds: int | None = None
    """Trees or epochs, over the settings' and the recipe's."""
    monotone: Mapping[str, int] = field(default_factory=dict)
    """Numeric columns with which a booster's or random forest's margin may only rise (1) or fall (-1)."""
    early_stopping: bool = False
    """Lets a booster of the default recipe stop on validation rows, as the paper's recipe does."""

    @property
    def as_published(self) -> bool:
        return self.recipe == "paper"

    @property
    def stops_early(self) -> bool:
        return self.early_stopping or self.as_published

    def trees(self, *, default: int, paper: int) -> int:
        return self.rounds or self.settings.rounds or (paper if self.as_published else default)

    def epochs(self, *, default: int, paper: int) -> int:
        return self.rounds or self.settings.epochs or (paper if self.as_published else default)
