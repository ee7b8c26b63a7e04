"""Whether the chosen Node2Vec engine can run. Light enough to ask before a run starts."""

import os
import subprocess
from pathlib import Path

from aml_pipeline.errors import Refusal
from aml_pipeline.home import Home

_REMEDY = (
    "Run `make stellargraph` in the project's folder and set `python` under [register.graph] to the path "
    'that it prints, or set engine = "native".'
)
# Looks for the packages without importing them, as TensorFlow takes seconds to load.
_PROBE = (
    "import importlib.util as u; exit(not all(map(u.find_spec, ['stellargraph', 'gensim', 'dagster_pipes'])))"
)


def check_engine(home: Home) -> None:
    if home.register.graph.engine == "stellargraph":
        stellargraph_python(home)


def stellargraph_python(home: Home) -> Path:
    """The interpreter that the settings name, once it is known to have StellarGraph."""
    named = home.register.graph.python
    if named is None:
        raise Refusal(f"The stellargraph engine needs a Python 3.8 of its own, and none is named. {_REMEDY}")
    # Not resolved: a virtual environment's Python is a link to one that lacks its packages.
    python = home.root / named
    if not (python.is_file() and os.access(python, os.X_OK)):
        raise Refusal(f"There is no Python for the stellargraph engine at {python}. {_REMEDY}")
    if subprocess.run([python, "-I", "-B", "-c", _PROBE], capture_output=True, check=False).returncode:
        raise Refusal(f"The Python at {python} lacks stellargraph, gensim or dagster-pipes. {_REMEDY}")
    return python
