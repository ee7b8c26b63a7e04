"""Prints docs/settings.md from the settings model: `python -m aml_pipeline.config.reference`."""

import tomlkit
from pydantic.fields import FieldInfo

from aml_pipeline.config.loading import sections

_INTRODUCTION = """\
# Settings

Every key of `aml.toml`. Paths are relative to the home. A preset fills keys in, and your own override it.
`python -m aml_pipeline.config.reference` prints this page from the code.
"""


def reference() -> str:
    tables = sections()
    parts = [_INTRODUCTION]
    for path, model in tables.items():
        keys = [
            f"| `{name}` | {_default(name, field)} | {' '.join((field.description or '').split())} |"
            for name, field in model.model_fields.items()
            if f"{path}.{field.alias or name}".lstrip(".") not in tables
        ]
        if keys:
            summary = " ".join((model.__doc__ or "").split())
            parts += [f"## `[{path}]`\n\n{summary}\n\n| Key | Default | Meaning |\n|---|---|---|", *keys, ""]
    return "\n".join(parts)


def _default(name: str, field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    value = field.get_default(call_default_factory=True)
    # The number of threads depends on the machine.
    return "" if value in (None, (), {}) or name == "threads" else f"`{tomlkit.item(value).as_string()}`"


if __name__ == "__main__":
    print(reference(), end="")
