"""Reading `aml.toml`: presets laid under it, and mistakes turned into one message."""

import difflib
import tomllib
import typing
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from aml_pipeline.config import Settings
from aml_pipeline.config.section import Section
from aml_pipeline.errors import Refusal

PRESETS = Path(__file__).parent.parent / "presets"
"""A preset is `<job>/<name>.toml`: a partial `aml.toml` that the user's own keys override."""


def load_settings(path: Path) -> Settings:
    try:
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, UnicodeDecodeError, tomllib.TOMLDecodeError) as error:
        raise Refusal(f"{path} cannot be read: {error}") from None
    return parse_settings(document)


def parse_settings(document: dict[str, Any]) -> Settings:
    for job in ("register", "alerts"):
        if isinstance(table := document.get(job), dict) and "preset" in table:
            document = overlay(load_preset(job, table["preset"]), document)
    try:
        return Settings.model_validate(document)
    except ValidationError as error:
        # A misspelt key also shows as a missing one; the misspelling is the cause.
        first = min(error.errors(), key=lambda details: details["type"] != "extra_forbidden")
        raise Refusal(f"aml.toml: {_describe(first)}") from None


def load_preset(job: str, name: str) -> dict[str, Any]:
    known = sorted(path.stem for path in (PRESETS / job).glob("*.toml"))
    if name not in known:
        raise Refusal(f"There is no {job} preset {name!r}. The presets are: {', '.join(known)}.")
    return tomllib.loads((PRESETS / job / f"{name}.toml").read_text(encoding="utf-8"))


def overlay(base: dict[str, Any], own: dict[str, Any]) -> dict[str, Any]:
    """`own` over `base`, table by table."""
    merged = dict(base)
    for key, value in own.items():
        both_tables = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = overlay(base[key], value) if both_tables else value
    return merged


def sections(model: type[Section] = Settings, path: str = "") -> dict[str, type[Section]]:
    """Every table of `aml.toml` by its dotted name; the top level is named ""."""
    found = {path: model}
    for name, field in model.model_fields.items():
        for kind in (field.annotation, *typing.get_args(field.annotation)):
            if isinstance(kind, type) and issubclass(kind, Section):
                found |= sections(kind, f"{path}.{field.alias or name}".lstrip("."))
    return found


def _describe(error: ErrorDetails) -> str:
    parts = [part for part in error["loc"] if isinstance(part, str)]
    key = ".".join(parts)
    match error["type"]:
        case "extra_forbidden":
            return f"unknown key {key}. The nearest valid one is {_nearest_key(parts)}."
        case "missing":
            return f"{key} is required."
        case "value_error":
            return f"{key}: {error['msg'].removeprefix('Value error, ')}."
        case "string_pattern_mismatch" if key.endswith("month"):
            return f'{key} = {error["input"]!r} is not a month; write it like "2025-01".'
        case "tuple_type":
            return f"{key} = {error['input']!r} must be a list, in square brackets."
    return f"{key} = {error['input']!r}: {error['msg']}."


def _nearest_key(parts: list[str]) -> str:
    """The likest key of any table, since a right key under the wrong heading is a common slip."""
    table, name = ".".join(parts[:-1]), parts[-1]
    keys = [
        (path, field.alias or key)
        for path, model in sections().items()
        for key, field in model.model_fields.items()
    ]

    def likeness(candidate: tuple[str, str]) -> float:
        return difflib.SequenceMatcher(None, name, candidate[1]).ratio() + 0.15 * (candidate[0] == table)

    return ".".join(max(keys, key=likeness)).lstrip(".")
