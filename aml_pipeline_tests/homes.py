"""Small homes for tests."""

import tomlkit

from aml_pipeline.home import Home


def make_home(folder, **tables):
    """A home whose `aml.toml` holds the given tables, with an empty inbox."""
    (folder / "inbox").mkdir(parents=True, exist_ok=True)
    (folder / "aml.toml").write_text(tomlkit.dumps(tables), encoding="utf-8")
    return Home.open(folder)
