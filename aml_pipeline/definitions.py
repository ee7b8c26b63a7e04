"""The Dagster code location, for the home that `AML_HOME` names."""

import sys

from aml_pipeline.environment import confine
from aml_pipeline.errors import Refusal
from aml_pipeline.home import Home

try:
    home = Home.open()
    confine(home)  # before any library is imported
    from aml_pipeline.assets.location import definitions_of

    defs = definitions_of(home)
except Refusal as refusal:
    from aml_pipeline.assets.location import definitions_without_home

    print(refusal, file=sys.stderr)
    defs = definitions_without_home(str(refusal))
