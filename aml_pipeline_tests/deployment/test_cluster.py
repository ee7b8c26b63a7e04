"""The compose file, and its whole topology as real processes."""

import json
import os
import shutil
import time
from collections import defaultdict

import dagster as dg
import pandas as pd
import psutil
import pytest

from aml_pipeline.assets.instance import open_instance
from aml_pipeline.home import Home
from aml_pipeline.planning.inventory import Inventory
from aml_pipeline_tests.deployment.compose import compose_config, dot_env, topology
from aml_pipeline_tests.registers import (
    aml,
    aml_command,
    champion,
    deliver,
    query,
    register_home,
    register_rows,
    run_steps,
    tracker,
    worklists,
)
from aml_pipeline_tests.servers import graphql, wait_for

pytestmark = pytest.mark.cluster
WORKERS = ("one", "two")
ROWS = register_rows(days=122)
MONTH = ROWS["occurred_at"].dt.strftime("%m-%d")
FIRST, SECOND, LAST_DAY = ROWS[MONTH < "04-01"], ROWS[MONTH.between("04-01", "05-01")], ROWS[MONTH > "05-01"]


def services_of(variables):
    return json.loads(compose_config(variables).stdout)["services"]


def test_every_service_is_checked_unprivileged_and_published_on_loopback_alone():
    services = services_of(dot_env("/srv/aml"))
    assert set(services) == {"postgres", "mlflow", "dagster", "daemon", "redis", "worker"}
    for service in services.values():
        assert service["healthcheck"]["test"]
        assert service["user"] in ("1000:1000", "postgres", "redis")
    published = {
        name: [port["host_ip"] for port in s["ports"]] for name, s in services.items() if "ports" in s
    }
    assert published == {"dagster": ["127.0.0.1"], "mlflow": ["127.0.0.1"]}


@pytest.mark.parametrize("variable", ["AML_POSTGRES_PASSWORD", "AML_REDIS_PASSWORD", "AML_USER", "AML_HOME"])
def test_nothing_secret_has_a_default(variable):
    refused = compose_config(dot_env("/srv/aml") | {variable: ""})
    assert refused.returncode and f"Set {variable}" in refused.stderr


def test_without_the_profile_there_are_no_workers_and_no_broker():
    services = services_of(dot_env("/srv/aml") | {"COMPOSE_PROFILES": ""})
    assert set(services) == {"postgres", "mlflow", "dagster", "daemon"}
    assert services["daemon"]["environment"]["AML_BROKER"] == ""


def steps_by_worker(instance):
    taken = defaultdict(set)
    for run in instance.get_runs():
        for entry in instance.all_logs(run.run_id, dg.DagsterEventType.ENGINE_EVENT):
            if worker := entry.dagster_event.engine_event_data.metadata.get("Celery worker"):
                taken[worker.value.removeprefix("worker@")].add(
                    (entry.step_key, run.tags.get("dagster/partition"))
                )
    return taken


def kill_the_worker_of(running, home, note):
    """Kills the worker that has this step in hand, and returns its name."""
    note = home.store / "attempts" / note
    deadline = time.monotonic() + 240
    while not note.exists():
        assert time.monotonic() < deadline and running.processes["run"].poll() is None
        time.sleep(0.005)
    mark = str(home.scratch / "present" / json.loads(note.read_text())["process"])
    for name in WORKERS:
        for child in psutil.Process(running.processes[name].pid).children():
            if mark in {file.path for file in child.open_files()}:
                running.kill(name)
                assert note.exists(), "the step ended before the kill"
                return name
    raise AssertionError("no worker had the step")


def test_a_home_moves_to_workers_and_keeps_its_scores_through_a_kill(tmp_path, monkeypatch):
    members = {"members": ["lightgbm", "catboost"]}
    embedded = register_home(tmp_path / "embedded", FIRST, models=members)
    run_steps(embedded)
    home = Home.open(shutil.copytree(embedded.root, tmp_path / "home"))
    for name, rows in {"second.csv": SECOND, "last.csv": LAST_DAY}.items():
        deliver(embedded, rows, name)
        run_steps(embedded)

    with topology(home, tmp_path) as running:
        assert "AML_MLFLOW_URI" in aml(home, "promote", "1", expect=2)
        for variable, value in running.environment("daemon").items():
            monkeypatch.setenv(variable, value)
        for name in WORKERS:
            running.start("worker", name)

        # `aml run` fits April and May.
        deliver(home, SECOND, "second.csv")
        running.start("daemon", "run", aml_command(home, "run"))
        killed = kill_the_worker_of(running, home, "catboost-2025-04.json")
        assert not running.is_healthy("worker", killed)
        assert running.processes["run"].wait(400) == 0, (tmp_path / "run.log").read_text()
        with open_instance(home) as instance:
            taken = steps_by_worker(instance)
            assert all(run.is_success for run in instance.get_runs())
        assert taken["one"] & taken["two"] == {("catboost", "2025-04")}
        assert all(len(taken[name]) > 2 for name in WORKERS)

        # The sensor scores a further day.
        for service, name in [("worker", killed), ("daemon", ""), ("dagster", "")]:
            running.start(service, name)
        deliver(home, LAST_DAY, "last.csv")
        for service, name in [("worker", killed), ("daemon", ""), ("dagster", "")]:
            running.await_health(service, name)
        wait_for(lambda: Inventory(home).facts("worklists", "2025-05").get("batches") == 2)
        runs = graphql(
            f"http://127.0.0.1:{running.ports['dagster']}",
            "{ runsOrError { ... on Runs { results { tags { value } } } } }",
        )
        assert "sensor" in {tag["value"] for run in runs["runsOrError"]["results"] for tag in run["tags"]}
        wait_for(lambda: Inventory(home).record("walk_forward_report") and "stale" not in aml(home, "status"))

        everything = "from scores order by row_key"
        pd.testing.assert_frame_equal(query(home, everything), query(embedded, everything), check_exact=True)
        assert list(worklists(home)) == list(worklists(embedded))
        for found, expected in zip(worklists(home).values(), worklists(embedded).values(), strict=True):
            pd.testing.assert_frame_equal(found, expected)
        assert not list(home.store.rglob("*.tmp"))

        # The model that was registered before the move is on the server, beside the two since.
        assert champion(home) == 3
        client = tracker(home)
        source = client.get_model_version("register-ensemble", "1")
        assert source.source.startswith("mlflow-artifacts:/")
        folder = client.download_artifacts(source.run_id, source.source.rpartition("/")[2], str(tmp_path))
        assert "MLmodel" in os.listdir(folder)  # noqa: PTH208

        other = register_home(tmp_path / "other")
        assert "already holds other work" in aml(
            other, "serve", "mlflow", expect=2, env=running.environment("mlflow")
        )

        family = [psutil.Process(p.pid) for p in running.processes.values() if p.poll() is None]
        ids = {process.pid for parent in family for process in (parent, *parent.children(recursive=True))}
        listening = [c for c in psutil.net_connections() if c.status == "LISTEN" and c.pid in ids]
        assert {connection.laddr.ip for connection in listening} == {"127.0.0.1"}
