import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

from aml_pipeline.months import month_of, shift, start_of
from aml_pipeline_tests.registers import deliver, query, register_home, register_rows, run_steps, tracker


def test_each_month_is_an_mlflow_run_with_a_child_for_each_member(finished_home):
    client = tracker(finished_home)
    runs = client.search_runs([client.get_experiment_by_name("register").experiment_id])
    months = {run.data.tags["month"]: run for run in runs if "month" in run.data.tags}
    assert sorted(months) == ["2025-03", "2025-04"]
    april = months["2025-04"]
    (child,) = [run for run in runs if run.data.tags.get("mlflow.parentRunId") == april.info.run_id]
    rows = query(finished_home, "from scores join transactions using (row_key) where month = '2025-04'")
    assert april.data.metrics["pr_auc"] == pytest.approx(
        average_precision_score(rows["label"], rows["score"])
    )
    assert child.data.metrics["roc_auc"] == pytest.approx(
        roc_auc_score(rows["label"], rows["score_lightgbm"])
    )
    assert april.data.metrics["true_positives"] + april.data.metrics["false_negatives"] == rows["label"].sum()
    assert {"weight_lightgbm", "recall_top_1_percent", "recall_top_10_percent"} <= set(april.data.metrics)
    assert april.data.params["cutoff"] == "2025-04-01 00:00:00"
    assert "/runs/" in april.data.tags["mlflow.note.content"]


def test_a_month_without_positives_has_no_pr_auc(home_copy):
    rows = register_rows()
    cleared = rows[(rows["occurred_at"] >= "2025-04-01") & (rows["label"] == 1)]
    deliver(home_copy, cleared[["id"]].assign(label=0, decided_at="2025-07-01"), "cleared.csv", "outcomes")
    run_steps(home_copy)
    april = query(home_copy, "select positives, pr_auc is null from monthly_metrics where month = '2025-04'")
    assert april.values.tolist() == [[0, True], [0, True]]


def test_a_live_register_gets_the_running_months_model_and_provisional_figures(finished_home, tmp_path):
    running = month_of(finished_home.now())
    first = shift(running, -4)
    rows = register_rows(start_of(first), days=125)
    register = {
        "first_month": first,
        "last_month": "2999-12",
        "first_scored_month": shift(running, -1),
        "label_delay_days": 45,
    }
    home = register_home(tmp_path, rows[rows["occurred_at"] < start_of(running)], register=register)
    assert ("ensemble", running) in run_steps(home)
    assert query(home, "select distinct month, provisional from monthly_metrics").values.tolist() == [
        [shift(running, -1), True]
    ]
