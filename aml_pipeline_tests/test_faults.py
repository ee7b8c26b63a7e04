"""Real kills, a real limit on disk, real neighbours."""

import grp
import os
import resource
import shutil
import subprocess
import time

import duckdb
import pandas as pd
import pytest

from aml_pipeline.assets.instance import open_instance
from aml_pipeline.home import Home
from aml_pipeline.store.catalog import refresh_catalog
from aml_pipeline_tests.registers import (
    aml,
    aml_command,
    change_settings,
    deliver,
    register_rows,
    run_steps,
    scores,
    tracker,
    worklists,
)

MAY = register_rows("2025-05-01", days=5, seed=1)


@pytest.fixture(scope="module")
def undisturbed(finished_home, tmp_path_factory):
    home = Home.open(shutil.copytree(finished_home.root, tmp_path_factory.mktemp("faults") / "home"))
    deliver(home, MAY, "may.csv")
    run_steps(home)
    return home


def assert_finished_like(home, undisturbed):
    pd.testing.assert_frame_equal(scores(home), scores(undisturbed), check_exact=True)
    for found, expected in zip(worklists(home).values(), worklists(undisturbed).values(), strict=True):
        pd.testing.assert_frame_equal(found, expected)
    with open_instance(home) as instance:
        assert all(run.is_finished for run in instance.get_runs())
    client = tracker(home)
    runs = client.search_runs([client.get_experiment_by_name("register").experiment_id])
    assert [run.info.status for run in runs] == ["FINISHED"] * 6
    assert len(client.search_model_versions()) == 3
    assert list(home.store.rglob("*.tmp")) == []


def kill_when(home, pattern):
    with subprocess.Popen(aml_command(home, "run"), stdout=subprocess.DEVNULL) as run:
        while not any(home.store.glob(pattern)):
            assert run.poll() is None, f"the run ended before {pattern} appeared"
            time.sleep(0.002)
        run.kill()


def test_after_kills_the_next_run_finishes_with_the_same_scores(home_copy, undisturbed):
    deliver(home_copy, MAY, "may.csv")
    for moment in (
        "transactions/.*.tmp",
        "attempts/known_risk-*",
        "models/2025-05-*",
        "issued_scores/2025-05/*.parquet",
    ):
        kill_when(home_copy, moment)
        assert all(len(pd.read_parquet(path)) for path in home_copy.store.glob("*/2*.parquet"))
    aml(home_copy, "run")
    assert_finished_like(home_copy, undisturbed)


def test_a_write_that_finds_no_room_leaves_the_old_partition(home_copy, undisturbed):
    deliver(home_copy, MAY, "may.csv")
    run_steps(home_copy, until="known_risk")
    # Python ignores the signal, so a write past the limit fails as it does on a full disk.
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, limits[1]))
    try:
        with pytest.raises(duckdb.IOException):
            run_steps(home_copy)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not (home_copy.store / "training_set" / "2025-05.parquet").exists()
    run_steps(home_copy)
    assert_finished_like(home_copy, undisturbed)


def test_two_runs_a_backfill_and_an_analyst_at_once(home_copy, undisturbed):
    deliver(home_copy, MAY, "may.csv")
    with duckdb.connect(home_copy.catalog, config={"autoinstall_known_extensions": False}) as analyst:
        runs = [subprocess.Popen(aml_command(home_copy, "run"), stdout=subprocess.PIPE) for _ in range(2)]
        assert runs[0].stdout.readline()
        run_steps(home_copy)  # as the steps of a backfill do, outside the lock of `aml run`
        assert [run.communicate() and run.returncode for run in runs] == [0, 0]
        assert analyst.execute("select count(*) from scores").fetchone()[0] > 0
    assert_finished_like(home_copy, undisturbed)


def test_a_moved_home_works_with_its_models(home_copy, finished_home, tmp_path):
    refresh_catalog(home_copy)
    moved = Home.open(home_copy.root.rename(tmp_path / "moved [1] o'clock"))
    aml(moved, "status", "--check")
    pd.testing.assert_frame_equal(scores(moved), scores(finished_home))
    assert tracker(moved).get_model_version("register-ensemble", "2").source.startswith(moved.root.as_uri())
    deliver(moved, MAY, "may.csv")
    assert ("worklists", "2025-05") in run_steps(moved)


def test_a_newer_format_is_refused(home_copy):
    assert home_copy.format_file.read_text() == "1\n"
    home_copy.format_file.write_text("2\n")
    assert "newer release" in aml(home_copy, "run", expect=2)


def readable_by_group(home):
    def is_open(path):
        return path == home.root.parent or (path.stat().st_mode & 0o040 and is_open(path.parent))

    return {
        path.relative_to(home.root).parts[:2]
        for path in home.root.rglob("*")
        if path.is_file() and is_open(path)
    }


def test_a_home_is_its_owners_alone_unless_a_group_is_named(finished_home, home_copy):
    assert finished_home.root.stat().st_mode & 0o077 == 0
    assert all(path.stat().st_mode & 0o077 == 0 for path in finished_home.store.rglob("*"))
    shared = change_settings(home_copy, home={"share_with_group": grp.getgrgid(os.getgid()).gr_name})
    refresh_catalog(shared)
    readable = readable_by_group(shared)
    assert {("catalog.duckdb",), ("outputs", "queues"), ("store", "scores")} <= readable
    assert {parts[0] for parts in readable} == {"catalog.duckdb", "outputs", "store"}
    assert ("store", "models") not in readable
    refresh_catalog(private := Home(shared.root, finished_home.settings))
    assert readable_by_group(private) == set()
