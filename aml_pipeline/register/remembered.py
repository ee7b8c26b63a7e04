"""Summaries that are worked out once, and kept while what they rest on stays the same."""

import json
from collections.abc import Callable
from typing import Any

from aml_pipeline.planning.task import Task
from aml_pipeline.store.files import write_json
from aml_pipeline.store.partitions import digest


def remembered(task: Task, name: str, basis: object, compute: Callable[[], object]) -> Any:
    """The JSON value of `compute`, which runs again only when `basis` or the step's code changes."""
    path = task.home.scratch / "summaries" / f"{task.step.name}-{name}.json"
    key = digest(basis, task.step.code_version)
    if path.exists() and (stored := json.loads(path.read_bytes()))["key"] == key:
        return stored["value"]
    # Through JSON, so that the first run sees exactly what later ones will.
    value = json.loads(json.dumps(compute(), default=str))
    write_json(path, {"key": key, "value": value})
    return value
