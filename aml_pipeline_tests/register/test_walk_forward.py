"""Properties of the whole path from files to scores, with all five members."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from aml_pipeline.evaluation.metrics import pr_auc
from aml_pipeline.models.registry import MEMBERS
from aml_pipeline.register.tables import feature_names
from aml_pipeline.tracking.location import open_database
from aml_pipeline_tests.registers import deliver, query, register_home, register_rows, run_steps, scores

ROWS = register_rows()
VERDICTS = pd.DataFrame(
    {"id": ROWS["id"], "label": 1 - ROWS["label"], "decided_at": ROWS["occurred_at"] + pd.Timedelta(days=12)}
).sample(60, random_state=0)


def scored_home(folder, files, verdicts, members=MEMBERS):
    home = register_home(folder, models={"members": list(members)})
    for name, rows in files.items():
        deliver(home, rows, name)
    deliver(home, verdicts, "verdicts.csv", "outcomes")
    run_steps(home, until="scores")
    return home


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    return scored_home(tmp_path_factory.mktemp("reference"), {"all.csv": ROWS}, VERDICTS)


def test_all_five_members_train_and_give_probabilities(reference):
    found = scores(reference)
    assert len(found) == (ROWS["occurred_at"] >= "2025-03-01").sum()
    for column in ("score", *(f"score_{member}" for member in MEMBERS)):
        assert found[column].between(0, 1).all()
        assert found[column].nunique() > 20, column


@pytest.mark.parametrize("day", ["2025-03-01", "2025-04-13"])
def test_no_score_depends_on_later_rows_or_on_labels_not_yet_known(reference, tmp_path, day):
    start = pd.Timestamp(day)
    end = start + pd.Timedelta(days=1)
    rows = ROWS[ROWS["occurred_at"] < end].copy()
    unknown = rows["occurred_at"] + pd.Timedelta(days=7) >= start
    rows.loc[unknown, "label"] = 1 - rows["label"]
    verdicts = VERDICTS.assign(
        label=VERDICTS["label"].where(VERDICTS["decided_at"] < start, 1 - VERDICTS["label"])
    )
    found = scores(scored_home(tmp_path, {"all.csv": rows}, verdicts))
    expected = scores(reference).query("reported_at < @end").reset_index(drop=True)
    assert len(found) > 20
    pd.testing.assert_frame_equal(found, expected, check_exact=True)


def test_row_order_and_file_split_change_nothing(reference, tmp_path):
    shuffled = ROWS.sample(frac=1, random_state=1)
    files = {"b.csv": shuffled[:1500], "a.csv": shuffled[1200:3000], "c.csv": shuffled[3000:]}
    home = scored_home(tmp_path, files, VERDICTS[::-1])
    pd.testing.assert_frame_equal(scores(home), scores(reference), check_exact=True)


def test_with_shuffled_labels_pr_auc_falls_to_the_base_rate(finished_home, tmp_path):
    rows = ROWS.assign(label=np.random.default_rng(0).permutation(ROWS["label"]))
    home = register_home(tmp_path, rows)
    run_steps(home, until="scores")
    shuffled, real = (
        query(found, "select label, score from scores join transactions using (row_key)")
        for found in (home, finished_home)
    )
    assert pr_auc(shuffled["label"], shuffled["score"]) < 2 * shuffled["label"].mean()
    assert pr_auc(real["label"], real["score"]) > 10 * real["label"].mean()


def test_the_champion_loads_in_a_fresh_process_and_gives_the_same_scores(reference, tmp_path):
    joined = "".join(f" join {family} using (row_key)" for family in feature_names(reference.register))
    april = query(reference, f"from scores {joined} where month = '2025-04'")
    april.to_parquet(tmp_path / "rows.parquet")
    script = (
        "import sys, mlflow, pandas; mlflow.set_tracking_uri(sys.argv[1]);"
        "model = mlflow.pyfunc.load_model('models:/register-ensemble@champion');"
        "model.predict(pandas.read_parquet('rows.parquet')).to_parquet('scores.parquet')"
    )
    subprocess.run([sys.executable, "-c", script, open_database(reference)], cwd=tmp_path, check=True)
    assert pd.read_parquet(tmp_path / "scores.parquet")["score"].tolist() == april["score_in_force"].tolist()
