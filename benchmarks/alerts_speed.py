"""Times alert triage on the synthetic stand-in, by default at 14,000 alerts and 7 million transactions.

Usage: python benchmarks/alerts_speed.py [--alerts N] [--search]
"""

import argparse
import os
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from alerts_pandas import history_features

from aml_pipeline.home import Home
from aml_pipeline.planning.inventory import Inventory
from aml_pipeline.planning.task import Orchestration, Task
from aml_pipeline.store.engine import connect
from aml_pipeline.triage.layout import Layout
from aml_pipeline.triage.naming import of_family
from aml_pipeline.triage.recipe import HISTORY_FAMILIES
from aml_pipeline.triage.steps import alert_steps
from aml_pipeline.triage.tables import alert_features

WRITE = "from aml_pipeline.commands.alerts_demo import write_demo_home; write_demo_home({})"


def timed(root: Path, *arguments: str) -> tuple[float, float]:
    """The seconds and the peak gigabytes of a Python process of its own."""
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, *arguments], env=os.environ | {"AML_HOME": str(root)})
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{' '.join(arguments)} failed")
    print(f"CPU time: {usage.ru_utime + usage.ru_stime:.1f} s")
    return time.perf_counter() - started, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9


def compare_features(home: Home) -> tuple[float, float]:
    """The seconds of the SQL and of pandas, each from the stored tables to a frame of the same features."""
    inventory = Inventory(home)
    step = next(step for step in alert_steps(home) if step.name == "alert_features")
    started, cpu_started = time.perf_counter(), time.process_time()
    with connect(home) as connection:
        task = Task(step, "", "", inventory, connection, Orchestration())
        result = alert_features(task)
        ours = task.frame(result.query)
    between, cpu_between = time.perf_counter(), time.process_time()
    history = pq.read_table(inventory.path("alert_history"), read_dictionary=["alert_id", "type"])
    history = history.set_column(4, "amount", history["amount"].cast(pa.float64())).to_pandas()
    theirs = history_features(
        pd.read_parquet(inventory.path("alerts")), history, Layout(**result.facts["layout"])
    )
    seconds = between - started, time.perf_counter() - between
    print(
        f"CPU time: SQL {cpu_between - cpu_started:.1f} s, pandas {time.process_time() - cpu_between:.1f} s"
    )

    names = of_family(ours.columns, *HISTORY_FAMILIES)
    assert set(names) == set(theirs.columns), set(names) ^ set(theirs.columns)
    for name in names:
        np.testing.assert_allclose(ours[name].astype(float), theirs[name], 1e-4, 2e-4, err_msg=name)
    print(f"All {len(names)} features agree.")
    return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--alerts", type=int, default=14_000)
    parser.add_argument("--search", action="store_true", help="Also time `aml alerts study`.")
    arguments = parser.parse_args()
    with TemporaryDirectory() as folder:
        root = Path(folder)
        timed(root, "-c", WRITE.format(arguments.alerts))
        seconds, peak = timed(root, "-m", "aml_pipeline", "alerts", "run")
        lines = {f"aml alerts run: {seconds:.1f} s (45), {peak:.2f} GB (3)": seconds <= 45 and peak <= 3}
        if arguments.search:
            seconds, peak = timed(root, "-m", "aml_pipeline", "alerts", "study")
            lines[f"aml alerts study: {seconds / 60:.1f} min (20), {peak:.2f} GB"] = seconds <= 1200
        sql, pandas = compare_features(Home.open(root))
        lines[f"features: SQL {sql:.1f} s, pandas {pandas:.1f} s, {pandas / sql:.1f} times (3)"] = (
            pandas >= 3 * sql
        )
    for line, met in lines.items():
        print(line, "" if met else "MISSED")
    raise SystemExit(not all(lines.values()))


if __name__ == "__main__":
    main()
