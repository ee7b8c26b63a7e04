"""The model families by name. Importing this loads none of their libraries."""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from aml_pipeline.models.base import Model


def _files(*modules: str) -> tuple[Path, ...]:
    return tuple(Path(__file__).with_name(f"{module}.py") for module in modules)


@dataclass(frozen=True)
class Family:
    """A family lives in the module of its name, and uses the `helpers` modules."""

    name: str
    class_name: str
    title: str
    description: str
    library: str
    helpers: tuple[str, ...] = ()
    prior: float = 1.0
    """Its claim to weight in the default blend, before any validation row is seen."""

    @property
    def source_files(self) -> tuple[Path, ...]:
        """The code that decides this family's margins."""
        return _files(
            self.name, *self.helpers, "base", "columns", "dataset", "encoding", "fitting", "options"
        )


FAMILIES = {
    entry.name: entry
    for entry in (
        Family(
            "catboost",
            "CatBoost",
            "CatBoost",
            "Boosted symmetric trees, with ordered target statistics for categories.",
            "catboost",
        ),
        Family("lightgbm", "LightGBM", "LightGBM", "Boosted trees, grown leaf by leaf.", "lightgbm"),
        Family(
            "tabnet",
            "TabNet",
            "TabNet",
            "A network that attends to a few columns at each step.",
            "pytorch-tabnet",
            ("network", "scaling"),
            prior=0.3,
        ),
        Family(
            "ft_transformer",
            "FTTransformer",
            "FT-Transformer",
            "A transformer over the strongest columns, trained with focal loss.",
            "rtdl-revisiting-models",
            ("network", "scaling"),
            prior=0.3,
        ),
        Family(
            "isolation_forest",
            "IsolationForest",
            "Isolation Forest",
            "How easily random splits set a row apart from the others.",
            "scikit-learn",
            ("forest",),
            prior=0.3,
        ),
        Family(
            "logistic_regression",
            "LogisticRegression",
            "Logistic regression",
            "A linear baseline on scaled numbers and one-hot categories.",
            "scikit-learn",
            ("scaling",),
        ),
        Family(
            "random_forest",
            "RandomForest",
            "Random forest",
            "A baseline of deep trees on bootstrap samples.",
            "scikit-learn",
            ("forest",),
        ),
        Family(
            "spline_logistic",
            "SplineLogistic",
            "Spline logistic regression",
            "An additive model: a smooth curve for each number, and one-hot categories.",
            "scikit-learn",
            ("logistic_regression", "scaling"),
        ),
        Family("xgboost", "XGBoost", "XGBoost", "A boosted baseline, outside the blend.", "xgboost"),
    )
}
MEMBERS = ("catboost", "lightgbm", "tabnet", "ft_transformer", "isolation_forest")
BASELINES = tuple(name for name in FAMILIES if name not in MEMBERS)
BLEND_SOURCE_FILES = _files("ensemble", "blending", "calibration", "dataset", "encoding", "registry")


def family(name: str) -> "type[Model]":
    return getattr(import_module(f"aml_pipeline.models.{name}"), FAMILIES[name].class_name)
