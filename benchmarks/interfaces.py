"""Times a day's file through each way in: the command, the sensor, the UI, and a loaded model."""

import shutil
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from measuring import ROOT, Figure, Usage, aml, duration, timed

from aml_pipeline.assets.jobs import INGEST, job_for
from aml_pipeline.home import Home
from aml_pipeline.planning.inventory import Inventory
from aml_pipeline.register.routine import daily_planner
from aml_pipeline.register.tables import feature_names
from aml_pipeline.store.engine import bind, connect
from aml_pipeline.store.sql import render
from aml_pipeline.tracking.location import open_database

sys.path.append(str(ROOT))
from aml_pipeline_tests.servers import graphql, serving

LOCATION = {"repositoryLocationName": "aml_pipeline.definitions", "repositoryName": "__repository__"}
LAUNCH = """mutation($run: ExecutionParams!) {
    launchRun(executionParams: $run) { ... on LaunchRunSuccess { run { id } } } }"""
STATUS = "query($id: ID!) { runOrError(runId: $id) { ... on Run { status } } }"
SENSOR = "query($sensor: SensorSelector!) { sensorOrError(sensorSelector: $sensor) { ... on Sensor { id } } }"
STOP = "mutation($id: String!) { stopSensor(id: $id) { __typename } }"


def by_command(root: Path, day: Path) -> tuple[float, Usage]:
    """The seconds until the worklist is written, and what the whole run took."""
    shutil.copy(day, root / "inbox")
    time.sleep(1)  # `aml run` waits for a file that is younger than this
    started = time.time()
    usage = aml("run", "--home", root)
    return _newest_worklist(root) - started, usage


def every_way(root: Path, days: list[Path], size: str) -> Iterator[Figure]:
    """Takes three days."""
    rows = len(days[0].read_bytes().splitlines()) - 1
    scoring = aml("score", days[0], "--out", root / "scores.csv", "--home", root)
    listed, usage = by_command(root, days[0])
    work = f"A day's {rows:,} rows on {size}, until the worklist: `aml run`"
    yield Figure(work, f"{duration(listed)}; all done after {duration(usage.seconds)}")
    home = Home.open(root)
    with serving(home) as (_, dagster, _):
        home = Home.open(root)
        time.sleep(20)  # until the servers have finished starting
        seconds = _until_listed(root, days[1], lambda: None)
        settle = home.register.automation.settle_seconds
        yield Figure(f"… the sensor, of which {settle:g} s wait for the file to settle", duration(seconds))
        _wait(lambda: not any(daily_planner(Inventory(home)).work()))
        sensor = graphql(dagster, SENSOR, sensor=LOCATION | {"sensorName": "new_files"})
        graphql(dagster, STOP, id=sensor["sensorOrError"]["id"])
        seconds = _until_listed(root, days[2], lambda: _launch_runs(home, dagster))
        yield Figure("… two runs launched in the UI", duration(seconds))
    yield Figure("… `aml score`, without reasons", duration(scoring.seconds))
    yield _loaded_model(home)


def _until_listed(root: Path, day: Path, act: Callable[[], None]) -> float:
    started = time.time()
    shutil.copy(day, root / "inbox")
    act()
    _wait(lambda: _newest_worklist(root) > started)
    return _newest_worklist(root) - started


def _launch_runs(home: Home, dagster: str) -> None:
    _launch(dagster, {"selector": LOCATION | {"jobName": INGEST}})
    work = next(daily_planner(Inventory(home)).work())
    selector = LOCATION | {"jobName": job_for(work), "assetSelection": [{"path": [s]} for s in work.steps]}
    tags = [{"key": "dagster/partition", "value": work.month}]
    _launch(dagster, {"selector": selector, "executionMetadata": {"tags": tags}})


def _launch(dagster: str, run: dict[str, object]) -> None:
    run_id = graphql(dagster, LAUNCH, run=run)["launchRun"]["run"]["id"]
    _wait(lambda: graphql(dagster, STATUS, id=run_id)["runOrError"]["status"] == "SUCCESS")


def _loaded_model(home: Home) -> Figure:
    import mlflow

    mlflow.set_tracking_uri(open_database(home))
    model, loading = timed(lambda: mlflow.pyfunc.load_model("models:/register-ensemble@champion"))
    families, inventory = feature_names(home.register), Inventory(home)
    with connect(home) as connection:
        for view, table in {"wanted": "scores", **{name: name for name in families}}.items():
            bind(connection, view, [inventory.path(table, inventory.horizon[-1])])
        rows = connection.sql(render("register/model_inputs", families=families)).df()
    rows = rows[model.metadata.get_input_schema().input_names()]
    _, seconds = timed(lambda: model.predict(rows))
    _, one = timed(lambda: model.predict(rows.head(1)))
    measured = f"{len(rows) / seconds:,.0f} rows/s; one row in {duration(one)}; loads in {duration(loading)}"
    return Figure(f"… the MLflow model, on the month's {len(rows):,} rows", measured)


def _newest_worklist(root: Path) -> float:
    return max(path.stat().st_mtime for path in (root / "outputs" / "queues").glob("*.csv"))


def _wait(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + 600
    while not condition():
        if time.monotonic() > deadline:
            raise SystemExit("A run did not finish in ten minutes.")
        time.sleep(0.5)
