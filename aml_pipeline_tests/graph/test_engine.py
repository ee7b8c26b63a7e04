import sys

import pytest

from aml_pipeline.errors import Refusal
from aml_pipeline.graph.engine import check_engine
from aml_pipeline_tests.planted_graphs import home_with_graph


def test_the_native_engine_needs_no_interpreter(tmp_path):
    assert check_engine(home_with_graph(tmp_path, python="missing/python")) is None


@pytest.mark.parametrize(
    ("python", "cause"),
    [
        ({}, "none is named"),
        ({"python": "missing/python"}, "There is no Python"),
        ({"python": "inbox"}, "There is no Python"),
        ({"python": sys.executable}, "lacks stellargraph"),
    ],
)
def test_without_stellargraph_the_refusal_says_how_to_get_it(tmp_path, python, cause):
    with pytest.raises(Refusal, match=f"{cause}.*make stellargraph"):
        check_engine(home_with_graph(tmp_path, engine="stellargraph", **python))
