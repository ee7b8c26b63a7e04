"""Real processes, killed or short of space in the middle of an intake."""

import shutil
import signal
import subprocess
import sys

import pytest

from aml_pipeline.extracts.ingest import take_in
from aml_pipeline.extracts.ledger import Ledger
from aml_pipeline.home import Home
from aml_pipeline_tests.extracts.registers import counts, deliver, digests, register_home, stored

INTAKE = """
import os, resource, signal, sys
from aml_pipeline.extracts.ingest import take_in
from aml_pipeline.home import Home

folder, fault, point = sys.argv[1], sys.argv[2], int(sys.argv[3])

def kill_at_a_change(event, arguments):
    global point
    if event in ("os.rename", "os.remove") and "store" in str(arguments) and os.path.exists(arguments[0]):
        point -= 1
        if point == 0:
            os.kill(os.getpid(), signal.SIGKILL)

if fault == "kill":
    sys.addaudithook(kill_at_a_change)
elif fault == "space":
    resource.setrlimit(resource.RLIMIT_FSIZE, (point, point))
take_in(Home.open(folder))
"""


def start(home, fault="none", point=0):
    command = [sys.executable, "-B", "-c", INTAKE, home.root, fault, str(point)]
    return subprocess.Popen(command, stderr=subprocess.DEVNULL)


def state(home):
    return digests(home), stored(home, "*"), counts(home)


def files_of(home):
    return sorted(path.parent.name for path in home.store.rglob("*") if path.is_file())


@pytest.fixture(scope="module")
def homes(tmp_path_factory):
    """A home with a correction waiting in its inbox, and the same once it is taken in."""
    waiting = register_home(tmp_path_factory.mktemp("waiting"))
    deliver(waiting, "a.csv", "1,2025-01-05,10,a,b,0", "2,2025-01-06,20,a,b,0")
    take_in(waiting)
    deliver(waiting, "b.csv", "1,2025-02-05,11,a,b,1")
    done = Home.open(shutil.copytree(waiting.root, tmp_path_factory.mktemp("done") / "home"))
    take_in(done)
    return waiting, done


@pytest.fixture
def home(homes, tmp_path):
    return Home.open(shutil.copytree(homes[0].root, tmp_path / "home"))


@pytest.mark.parametrize(("point", "is_committed"), [(2, False), (5, False), (7, False), (8, True)])
def test_a_kill_leaves_the_old_or_the_new_and_the_next_intake_finishes(homes, home, point, is_committed):
    assert start(home, "kill", point).wait() == -signal.SIGKILL
    assert state(home) == state(homes[is_committed])
    take_in(home)
    assert state(home) == state(homes[1])
    assert not list(home.root.rglob("*.tmp"))


def test_a_write_that_fails_refuses_no_file(homes, home):
    assert start(home, "space", 1000).wait() == 1
    assert Ledger.load(home).files == Ledger.load(homes[0]).files
    assert files_of(home) == files_of(homes[0])
    take_in(home)
    assert state(home) == state(homes[1])


def test_two_intakes_at_once_take_a_file_in_once(homes, home):
    assert [process.wait() for process in [start(home), start(home)]] == [0, 0]
    assert state(home) == state(homes[1])
    assert Ledger.load(home).generation == 2
