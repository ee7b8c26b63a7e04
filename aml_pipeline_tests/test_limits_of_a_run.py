import json
import os
import subprocess
import sys

import pandas as pd

from aml_pipeline.register import inputs
from aml_pipeline_tests.homes import make_home
from aml_pipeline_tests.registers import query, register_home, register_rows, run_steps

ASK_EVERY_LIBRARY = """
import json, sys
from aml_pipeline.environment import confine
from aml_pipeline.home import Home
home = Home.open(sys.argv[1])
confine(home)
import joblib, lightgbm, numba, pyarrow, sklearn.ensemble, threadpoolctl, torch, xgboost
from aml_pipeline.store.engine import connect
(duckdb,) = connect(home).sql("select current_setting('threads'), current_setting('memory_limit')").fetchall()
pools = {pool["filepath"]: pool["num_threads"] for pool in threadpoolctl.threadpool_info()}
others = {"numba": numba.get_num_threads(), "arrow": pyarrow.cpu_count(), "torch": torch.get_num_threads()}
print(json.dumps([pools | others | {"duckdb": duckdb[0], "joblib": joblib.cpu_count()}, duckdb[1]]))
"""


def test_every_library_takes_its_threads_from_the_settings_and_not_from_the_shell(tmp_path):
    home = make_home(tmp_path, compute={"threads": 1, "memory_gb": 1})
    shell = os.environ | {"OMP_NUM_THREADS": "2", "OPENBLAS_NUM_THREADS": "2"}
    answer = subprocess.check_output([sys.executable, "-c", ASK_EVERY_LIBRARY, home.root], env=shell)
    threads, memory = json.loads(answer)
    assert len(threads) > 4
    assert set(threads.values()) == {1}, threads
    assert memory == "953.6 MiB"


def test_a_month_is_scored_and_issued_the_same_in_portions(finished_home, tmp_path, monkeypatch):
    monkeypatch.setattr(inputs, "BATCH_ROWS", 170)
    monkeypatch.setattr(inputs, "PORTION_ROWS_PER_GB", 130)
    home = register_home(tmp_path, register_rows())
    run_steps(home, until="worklists")
    issued = "select row_key, score, rank, reasons, inputs.* from issued_scores order by row_key"
    assert len(query(home, issued)) > 4 * 400
    pd.testing.assert_frame_equal(query(home, issued), query(finished_home, issued), check_exact=True)
