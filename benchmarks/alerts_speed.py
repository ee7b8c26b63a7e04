"""Times alert triage on the synthetic stand-in, by default at 14,000 alerts and 7 million transactions."""

import argparse
import os
import shutil
from collections.abc import Iterator

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from alerts_pandas import history_features
from measuring import Figure, aml, python, report, speed_up, timed, within
from registers import empty_folder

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


def compare_features(home: Home) -> Figure:
    """Each side goes from the stored tables to a frame of the same features."""
    inventory = Inventory(home)
    step = next(step for step in alert_steps(home) if step.name == "alert_features")

    def with_sql() -> tuple[pd.DataFrame, Layout]:
        with connect(home) as connection:
            task = Task(step, "", "", inventory, connection, Orchestration())
            result = alert_features(task)
            return task.frame(result.query), Layout(**result.facts["layout"])

    def with_pandas() -> pd.DataFrame:
        history = pq.read_table(inventory.path("alert_history"), read_dictionary=["alert_id", "type"])
        history = history.set_column(4, "amount", history["amount"].cast(pa.float64())).to_pandas()
        return history_features(pd.read_parquet(inventory.path("alerts")), history, layout)

    (ours, layout), seconds = timed(with_sql)
    theirs, peer_seconds = timed(with_pandas)
    names = of_family(ours.columns, *HISTORY_FAMILIES)
    assert set(names) == set(theirs.columns), set(names) ^ set(theirs.columns)
    for name in names:
        np.testing.assert_allclose(ours[name].astype(float), theirs[name], 1e-4, 2e-4, err_msg=name)
    return speed_up(f"Its {len(names)} history features", seconds, "pandas", peer_seconds, 3)


def figures(alerts: int, search: bool) -> Iterator[Figure]:
    root = empty_folder("alerts")
    os.environ["AML_HOME"] = str(root)
    python("-c", WRITE.format(alerts))
    yield within(f"`aml alerts run`, {alerts:,} alerts with their histories", aml("alerts", "run"), 45, 3)
    yield compare_features(Home.open(root))
    if search:
        yield within("`aml alerts study` on them", aml("alerts", "study"), 20 * 60)
    shutil.rmtree(root)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--alerts", type=int, default=14_000)
    parser.add_argument("--no-search", dest="search", action="store_false", help="Skip `aml alerts study`.")
    report(figures(**vars(parser.parse_args())))
