import os
import shutil

import pytest
from filelock import FileLock
from hypothesis import settings

from aml_pipeline.home import Home

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=25)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def shared_folder(tmp_path_factory, worker_id):
    """Common to all workers. With one cache in it, each test home need not compile Node2Vec again."""
    base = tmp_path_factory.getbasetemp()
    folder = base if worker_id == "master" else base.parent
    for variable in ("NUMBA_CACHE_DIR", "MPLCONFIGDIR"):
        os.environ[variable] = str(folder / "cache")
    os.environ.pop("AML_HOME", None)
    return folder


@pytest.fixture(scope="session")
def finished_home(shared_folder):
    """January to April, run by the real command. Tests read it, and change only a copy."""
    from aml_pipeline_tests.registers import aml, register_home, register_rows

    root, printed = shared_folder / "finished", shared_folder / "finished.txt"
    with FileLock(shared_folder / "finished.lock"):
        if not printed.exists():
            printed.write_text(aml(register_home(root, register_rows()), "run"))
    return Home.open(root)


@pytest.fixture
def home_copy(finished_home, tmp_path):
    return Home.open(shutil.copytree(finished_home.root, tmp_path / "copy"))
