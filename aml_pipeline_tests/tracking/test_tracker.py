import json
import math
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from mlflow.entities import ViewType

from aml_pipeline.home import Home
from aml_pipeline.tracking import location
from aml_pipeline.tracking.tracker import Tracker
from aml_pipeline_tests.homes import make_home

AUGUST = {"month": "2025-08"}
COLUMNS = {"count": "double", "amount": "double", "gaps": "double", "bank": "string", "blank": "string"}


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    home = make_home(tmp_path_factory.mktemp("template"))
    location.open_database(home)
    return home.root


@pytest.fixture
def home(template, tmp_path):
    """A copy, since a new database costs seconds, at a path that URIs must escape."""
    return Home.open(shutil.copytree(template, tmp_path / "дом #1 50% 'a'"))


def runs(tracker, view=ViewType.ACTIVE_ONLY):
    experiment = tracker.client.get_experiment_by_name("register")
    return tracker.client.search_runs([experiment.experiment_id], run_view_type=view)


def python(script, *arguments, **options):
    return subprocess.Popen([sys.executable, "-c", script, *map(str, arguments)], text=True, **options)


def test_a_key_has_one_run_which_later_calls_update(home, tmp_path):
    (tmp_path / "draft").write_text("first")
    tracker = Tracker(home)
    assert tracker.find("register", AUGUST) is None
    first = tracker.record(
        "register",
        AUGUST,
        "August",
        params={"windows": [1, 7], "long": "x" * 7000},
        metrics={"pr_auc": 0.9, "roc_auc": 0.8, "undefined": None},
        artifacts={"reports/card.html": tmp_path / "draft"},
    )
    again = tracker.record("register", AUGUST, "August", params={"long": "x" * 7000}, metrics={"pr_auc": 0.4})
    tracker.update(first.run_id, {"roc_auc": None, "pr_auc": 0.4}, {"decision": "kept"})

    (run,) = runs(tracker)
    assert first == again == tracker.find("register", AUGUST)
    assert first.url.startswith(f"http://127.0.0.1:5000/#/experiments/1/runs/{run.info.run_id}?")
    assert (run.info.status, run.data.params["windows"]) == ("FINISHED", "[1, 7]")
    assert run.data.tags.items() >= {"month": "2025-08", "decision": "kept"}.items()
    assert run.data.metrics == pytest.approx({"pr_auc": 0.4, "roc_auc": math.nan}, nan_ok=True)
    assert [m.value for m in tracker.client.get_metric_history(first.run_id, "pr_auc")] == [0.9, 0.4]
    stored = home.root / "mlflow/artifacts/register" / first.run_id / "artifacts/reports/card.html"
    assert stored.read_text() == "first"


@pytest.mark.parametrize("change", [{"fingerprint": "b"}, {"params": {"seed": 2}}])
def test_a_refit_retires_the_run_and_its_children_only(home, change):
    tracker = Tracker(home)
    fit = {"fingerprint": "a", "params": {"seed": 1}}
    kept = set()
    for month in ("2025-08", "2025-09"):
        parent = tracker.record("register", {"month": month}, month, **fit)
        child = tracker.record("register", {"member": "tabnet"}, "tabnet", parent=parent.run_id)
        kept = {parent.run_id, child.run_id}
    refit = tracker.record("register", AUGUST, "August", **fit | change)
    assert {run.info.run_id for run in runs(tracker)} == kept | {refit.run_id}
    assert len(runs(tracker, ViewType.DELETED_ONLY)) == 2


def test_recording_goes_on_after_someone_deletes_the_experiment(home):
    tracker = Tracker(home)
    tracker.record("register", AUGUST, "August", fingerprint="a")
    newest = tracker.record("register", AUGUST, "August", fingerprint="b")
    tracker.client.delete_experiment("1")
    assert tracker.record("register", AUGUST, "August", fingerprint="b") == newest
    assert len(runs(tracker)) == 1


RACE_THEN_DIE = """
import os, signal, sys
from aml_pipeline.home import Home
from aml_pipeline.tracking.tracker import Tracker

tracker = Tracker(Home.open(sys.argv[1]))
for month in range(1, 4):
    tracker.record("register", {"month": str(month)}, "month", metrics={sys.argv[2]: 1})
tracker.client.set_terminated = lambda run_id, *status: (
    type(tracker.client).set_terminated(tracker.client, run_id, *status)
    if status
    else os.kill(os.getpid(), signal.SIGKILL)
)
tracker.record("register", {"month": sys.argv[2]}, "killed")
"""


def test_two_processes_share_a_new_home_quietly_and_their_kills_leave_nothing_running(tmp_path):
    home = make_home(tmp_path / "home")
    (elsewhere := tmp_path / "elsewhere").mkdir()
    stray = f"sqlite:///{elsewhere}/stray.db"
    options = {
        "cwd": elsewhere,
        "env": os.environ | {"MLFLOW_TRACKING_URI": stray, "MLFLOW_REGISTRY_URI": stray},
        "stdout": subprocess.PIPE,
        "stderr": subprocess.STDOUT,
    }
    for process in [python(RACE_THEN_DIE, home.root, name, **options) for name in "ab"]:
        assert (process.communicate()[0], process.returncode) == ("", -signal.SIGKILL)
    assert list(elsewhere.iterdir()) == []

    tracker = Tracker(home)
    assert "RUNNING" in {run.info.status for run in runs(tracker)}
    persons_own = tracker.client.create_run("0").info.run_id
    tracker.close_abandoned()
    assert [(run.info.status, run.data.metrics) for run in runs(tracker)] == [
        ("FINISHED", {"a": 1, "b": 1})
    ] * 3
    assert [run.info.status for run in runs(tracker, ViewType.DELETED_ONLY)] == ["KILLED"] * 2
    assert tracker.client.get_run(persons_own).info.status == "RUNNING"


LOAD_AND_PREDICT = """
import json, pathlib, sys
import mlflow, numpy as np, pandas as pd

def load(folder):
    class Echo:
        def score(self, frame):
            return [(folder / "weights").read_text(), list(map(str, frame.dtypes)), frame.to_json()]
    return Echo()

mlflow.set_tracking_uri(sys.argv[1])
model = mlflow.pyfunc.load_model("models:/ensemble@champion")
frame = pd.DataFrame({
    "bank": pd.Categorical(["Банк", None]), "blank": np.nan, "count": np.int32([3, 2**30]),
    "amount": np.float32([0.5, np.nan]), "gaps": pd.array([None, 7], "Int32"),
})
print(json.dumps([sys.modules["aml_pipeline"].__file__, *model.predict(frame)]))
"""


def test_a_version_outlives_its_run_and_a_move_and_loads_in_a_fresh_process(home, tmp_path, monkeypatch):
    (folder := tmp_path / "fitted").mkdir()
    (folder / "weights").write_text("0.25")
    tracker = Tracker(home)
    tracker.set_alias("ensemble", "champion", None)
    run = tracker.record("register", AUGUST, "August", fingerprint="a")

    def register(fingerprint):
        return tracker.register(run.run_id, "ensemble", folder, "__main__:load", fingerprint, COLUMNS, AUGUST)

    def interrupt(*arguments, **options):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(tracker.client, "create_model_version", interrupt)
        register("a")
    assert [register("a"), register("b"), register("a")] == [1, 2, 1]
    tracker.set_alias("ensemble", "challenger", 2)
    tracker.set_alias("ensemble", "challenger", None)
    tracker.set_alias("ensemble", "champion", 1)
    tracker.tag_version("ensemble", 1, {"approved": True})
    version = tracker.client.get_model_version("ensemble", "1")
    assert version.tags == AUGUST | {"fingerprint": "a", "approved": "True"}
    assert tracker.client.get_registered_model("ensemble").aliases.keys() == {"champion"}
    tracker.record("register", AUGUST, "August", fingerprint="c")

    moved = Home.open(home.root.rename(tmp_path / "moved дом"))
    assert [location.repoint(moved), location.repoint(moved)] == [True, False]
    loading = python(LOAD_AND_PREDICT, location.open_database(moved), cwd=tmp_path, stdout=subprocess.PIPE)
    code, weights, types, frame = json.loads(loading.communicate()[0])
    assert (weights, types[:3]) == ("0.25", ["float64"] * 3)
    assert json.loads(frame) == {
        "count": {"0": 3, "1": 2**30},
        "amount": {"0": 0.5, "1": None},
        "gaps": {"0": None, "1": 7},
        "bank": {"0": "Банк", "1": None},
        "blank": {"0": None, "1": None},
    }
    assert Path(code).is_relative_to(moved.root)
    bundle = Path(code).parents[2]
    requirements = (bundle / "requirements.txt").read_text()
    assert "catboost==" in requirements
    assert not any(word in requirements for word in ("pipeline", "dagster", "pytest", "+"))
    assert str(tmp_path.parent) not in (bundle / "MLmodel").read_text()
    assert not list(bundle.rglob("*.pkl"))


def test_a_copy_of_a_home_writes_into_itself(home, tmp_path):
    (tmp_path / "file").write_text("text")
    run = Tracker(home).record("register", AUGUST, "August", artifacts={"early": tmp_path / "file"})
    copy = Home.open(shutil.copytree(home.root, tmp_path / "copy"))
    Tracker(copy).update(run.run_id, artifacts={"late": tmp_path / "file"})
    assert [len(list(each.root.rglob("late"))) for each in (home, copy)] == [0, 1]


def test_an_existing_home_is_repointed_and_served_without_importing_mlflow(home):
    script = """
import json, sys
from aml_pipeline.home import Home
from aml_pipeline.tracking import location
home = Home.open(sys.argv[1])
print(json.dumps([location.repoint(home), *location.server_command(home), "mlflow" in sys.modules]))
"""
    stray = os.environ | {"MLFLOW_REGISTRY_STORE_URI": "sqlite:///stray.db"}
    output = python(script, home.root, env=stray, stdout=subprocess.PIPE).communicate()[0]
    repointed, arguments, environment, imported = json.loads(output)
    assert repointed and not imported
    assert arguments[arguments.index("--host") + 1] == "127.0.0.1"
    assert environment["MLFLOW_DISABLE_TELEMETRY"] == "true"
    assert "MLFLOW_REGISTRY_STORE_URI" not in environment
    assert shutil.which("sh", path=environment["PATH"]) is None
