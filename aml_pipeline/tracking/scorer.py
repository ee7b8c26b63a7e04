"""What MLflow runs when it loads one of our models. A copy of the package travels inside each."""

import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd


@dataclass(frozen=True)
class Scorer:
    model: Any
    columns: Mapping[str, str]

    def predict(self, model_input: pd.DataFrame) -> Any:
        typed = {name: _CASTS[kind](model_input[name]) for name, kind in self.columns.items()}
        return self.model.score(pd.DataFrame(typed))


def _as_double(values: pd.Series) -> pd.Series:
    return pd.to_numeric(values).astype("float64")


def _as_string(values: pd.Series) -> pd.Series:
    return values.astype("string").astype(object).where(values.notna(), None)


_CASTS = {"double": _as_double, "string": _as_string}


def _load_pyfunc(data_path: str, model_config: Mapping[str, Any]) -> Scorer:
    """MLflow's entry point, by this name."""
    load = pkgutil.resolve_name(model_config["loader"])
    return Scorer(load(Path(data_path)), dict(model_config["columns"]))
