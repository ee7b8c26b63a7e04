"""The servers that stand in for a home's embedded parts. Their addresses hold passwords, so are variables."""

import os
from importlib.util import find_spec

from aml_pipeline.errors import Refusal

LOOPBACK = "127.0.0.1"
DAGSTER_DATABASE = "AML_DAGSTER_DATABASE"
"""A PostgreSQL URL, for the run history."""
MLFLOW_DATABASE = "AML_MLFLOW_DATABASE"
"""A PostgreSQL URL, for `aml serve mlflow`."""
MLFLOW_SERVER = "AML_MLFLOW_URI"
"""The server that runs log to."""
BROKER = "AML_BROKER"
"""A Redis URL. With it, steps run on Celery workers."""


_NEEDS = {BROKER: (DAGSTER_DATABASE, MLFLOW_SERVER)}
"""SQLite is not safe on a file system that several hosts share."""
_LIBRARIES = {DAGSTER_DATABASE: "dagster_postgres", MLFLOW_DATABASE: "psycopg2", BROKER: "dagster_celery"}


def address(service: str) -> str | None:
    if not (found := os.environ.get(service)):
        return None
    if service in _LIBRARIES and not find_spec(_LIBRARIES[service]):
        raise Refusal(f"{service} needs the `servers` extra. Install it as docs/deployment.md says.")
    if unset := [other for other in _NEEDS.get(service, ()) if not address(other)]:
        raise Refusal(f"{service} is set, so {' and '.join(unset)} must be too.")
    return found


def required(service: str) -> str:
    if found := address(service):
        return found
    raise Refusal(f"This server needs {service} in its environment. docs/deployment.md lists the variables.")
