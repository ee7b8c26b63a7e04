"""The real command on the small register, once; the tests read what it left."""

import shutil

import numpy as np
import pandas as pd
import pytest
from filelock import FileLock
from sklearn.metrics import average_precision_score

from aml_pipeline.commands.study import study
from aml_pipeline.errors import Refusal
from aml_pipeline.home import Home
from aml_pipeline.planning.task import Orchestration
from aml_pipeline.store.engine import connect
from aml_pipeline_tests.registers import BANKS, aml, query, register_home, tracker


@pytest.fixture(scope="session")
def studied(finished_home, shared_folder):
    root, printed = shared_folder / "studied", shared_folder / "studied.txt"
    with FileLock(shared_folder / "studied.lock"):
        if not printed.exists():
            copy = Home.open(shutil.copytree(finished_home.root, root, dirs_exist_ok=True))
            printed.write_text(aml(copy, "study", "--paper-recipe"))
    return Home.open(root)


def table(home, name):
    return pd.read_csv(home.outputs / "study" / f"{name}.csv")


def test_every_estimator_is_judged_on_the_whole_test_part(studied, shared_folder):
    estimators, split = table(studied, "estimators"), table(studied, "split")
    assert estimators.groupby("recipe").size().to_dict() == {"default": 9, "paper": 9}
    assert split["all_rows"].tolist() == pytest.approx([2520, 540, 540], abs=2)
    start = split["first_report"].iloc[-1]
    test = query(studied, f"select label from transactions where reported_at >= '{start}' order by row_key")
    (margins,) = (studied.store / "study" / "default_lightgbm").glob("*/test.npy")
    area = estimators.set_index(["recipe", "estimator"]).loc[("default", "LightGBM"), "pr_auc"]
    assert area == pytest.approx(average_precision_score(test["label"], np.load(margins)))
    assert area > 5 * test["label"].mean()
    counts = table(studied, "confusion").filter(regex="^(true|false)_")
    assert counts.sum(axis=1).tolist() == [len(test)] * 2
    assert "default catboost" in (shared_folder / "studied.txt").read_text()


def test_the_paper_recipe_learns_from_the_whole_training_part_and_nothing_else(studied):
    estimators = table(studied, "estimators").dropna(subset="rows")
    assert set(estimators.query("recipe == 'paper'")["rows"]) == {table(studied, "split")["all_rows"][0]}


def test_the_bank_controls_get_the_columns_that_they_claim(studied):
    for _, rows in table(studied, "bank_controls").groupby("beside"):
        columns = rows.set_index("banks_as")["columns"]
        added = columns - columns["No banks"]
        assert added[["Plain categories", "Random vectors", "Embeddings"]].tolist() == [2, 192, 192]
    assert table(studied, "ablation")["columns"].is_monotonic_increasing


def test_the_walk_forward_table_is_that_of_the_monthly_assets(studied):
    monthly = query(studied, "select pr_auc from monthly_metrics where model = 'ensemble' order by month")
    areas = monthly["pr_auc"]
    expected = [*areas, areas.mean(), areas.std()]
    assert table(studied, "walk_forward")["ensemble_pr_auc"].tolist() == pytest.approx(expected)


def test_the_report_says_what_it_leaves_out_and_mlflow_gets_no_name(studied):
    page = (studied.outputs / "study.html").read_text(encoding="utf-8")
    assert "nor a doubtful column" in page and "CatBoost alone is left out" in page
    assert "<script>" not in page and "Synthetic data" not in page
    client = tracker(studied)
    runs = client.search_runs([client.get_experiment_by_name("study").experiment_id])
    assert len(runs) == 1 + 18
    assert all(run.data.metrics["pr_auc"] > 0 for run in runs)
    logged = "".join(
        [page, str(runs), *(path.read_text("utf-8") for path in studied.outputs.glob("study/*"))]
    )
    assert not any(name in logged.lower() for name in [*map(str.lower, BANKS[:3]), "007000000"])


def test_an_interrupted_study_makes_only_the_fits_that_it_lacks(studied, tmp_path):
    from aml_pipeline.study.running import run_study

    home = Home.open(shutil.copytree(studied.root, tmp_path / "copy"))
    shutil.rmtree(home.store / "study" / "many_inputs_random_vectors")
    kept = {path: path.stat().st_mtime_ns for path in (home.store / "study").rglob("*.*")}
    with connect(home) as connection:
        run_study(home, connection, Orchestration(), lambda line: None)
    assert kept == {path: path.stat().st_mtime_ns for path in kept}
    pd.testing.assert_frame_equal(table(home, "bank_controls"), table(studied, "bank_controls"))
    assert not (home.outputs / "study" / "recipes.csv").exists()


def test_a_register_without_labels_is_refused(tmp_path):
    (tmp_path / "aml.toml").write_text(
        '[register]\nfirst_month = "2025-01"\n[register.columns]\n'
        'occurred_at = "at"\namount = "amount"\nsender = "from"\nrecipient = "to"\n'
    )
    with pytest.raises(Refusal, match="training needs labels"):
        study(Home.open(tmp_path), paper_recipe=False)


def test_the_study_is_a_job_and_no_asset(tmp_path):
    from aml_pipeline.assets.location import definitions_of

    definitions = definitions_of(register_home(tmp_path))
    assert not definitions.resolve_job_def("study").asset_layer.executable_asset_keys
