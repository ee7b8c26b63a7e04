import os
import subprocess
import sys
from contextlib import contextmanager

import pytest

from aml_pipeline.environment import sweep_drafts
from aml_pipeline.store.files import DRAFTS
from aml_pipeline.store.locks import table_lock
from aml_pipeline_tests.homes import make_home

PREAMBLE = """
import sys
from aml_pipeline.home import Home
from aml_pipeline.store.files import replacing
from aml_pipeline.store.locks import table_lock
from aml_pipeline.store.presence import announce
home = Home.open(sys.argv[1])
"""


@contextmanager
def other_process(home, script):
    command = [sys.executable, "-u", "-c", PREAMBLE + script, home.root]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def test_a_writer_waits_only_for_the_months_that_are_read(tmp_path):
    home = make_home(tmp_path)
    script = """
for month in ("2025-02", "2025-01"):
    with table_lock(home, "scores", (month, month)):
        print(month)
"""
    with other_process(home, "input()" + script) as writer:
        with table_lock(home, "scores", ("2024-11", "2025-01"), shared=True):
            print(file=writer.stdin, flush=True)
            assert writer.stdout.readline() == "2025-02\n"
            with pytest.raises(subprocess.TimeoutExpired):
                writer.wait(0.5)
        assert writer.stdout.readline() == "2025-01\n"


def test_a_draft_is_swept_once_its_writer_is_gone_and_no_sooner(tmp_path):
    home = make_home(tmp_path)
    script = """
announce(home)
with replacing(home.store / "table" / "all.parquet") as draft, replacing(home.scratch / "a" / "b") as cached:
    draft.touch()
    cached.touch()
    print("drafting")
    input()
"""
    home.outputs.mkdir()
    (analysts := home.outputs / ".my-notes.tmp").touch()
    os.utime(analysts, (0, 0))
    with other_process(home, script) as writer:
        assert writer.stdout.readline()
        sweep_drafts(home)
        assert len(list(home.root.rglob(DRAFTS))) == 2
    sweep_drafts(home)
    assert not list(home.root.rglob(DRAFTS))
    assert analysts.exists()
