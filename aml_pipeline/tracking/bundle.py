"""A model folder in MLflow's format: native model files, our code and pinned libraries. No pickle."""

from collections.abc import Mapping
from importlib import metadata
from pathlib import Path
from typing import Literal

import mlflow.pyfunc
from mlflow.models import Model, ModelSignature
from mlflow.types.schema import AnyType, ColSpec, Schema
from packaging.requirements import Requirement
from packaging.version import Version

import aml_pipeline
from aml_pipeline.store.sql import SQL_FOLDER
from aml_pipeline.tracking import scorer

Columns = Mapping[str, Literal["double", "string"]]


def save_bundle(destination: Path, folder: Path, loader: str, columns: Columns) -> None:
    # MLflow checks a column of any type cell by cell, which for all columns takes longer than scoring them.
    # The few of text get it all the same, since a `string` one refuses categories and a column of gaps.
    specs = [ColSpec("double" if kind == "double" else AnyType(), name) for name, kind in columns.items()]
    signature = ModelSignature(Schema([*specs]))
    package = Path(aml_pipeline.__file__).parent
    code = [package] if SQL_FOLDER.is_relative_to(package) else [package, SQL_FOLDER]
    mlflow.pyfunc.save_model(
        str(destination),
        loader_module=scorer.__name__,
        data_path=str(folder),
        # The package is carried and never required: its name on PyPI belongs to someone else.
        code_paths=list(map(str, code)),
        pip_requirements=_pinned_libraries(),
        mlflow_model=Model(signature=signature),
        # Pairs, because YAML would sort a mapping.
        model_config={"loader": loader, "columns": [list(column) for column in columns.items()]},
    )


def _pinned_libraries() -> list[str]:
    """Our dependencies as installed, less the orchestrator, which scoring does not use."""
    required = map(Requirement, metadata.requires("aml-pipeline") or ())
    return [
        f"{library.name}=={Version(metadata.version(library.name)).public}"
        for library in required
        if not library.name.startswith("dagster")
        and (library.marker is None or library.marker.evaluate({"extra": ""}))
    ]
