import math
from datetime import date, datetime

import numpy as np
import openpyxl
import pandas as pd

from aml_pipeline.evaluation.attribution import neutralise
from aml_pipeline.features.reasons import topics
from aml_pipeline.home import Home
from aml_pipeline.planning.inventory import Inventory
from aml_pipeline.register.model import RegisterModel
from aml_pipeline.register.routine import daily_planner
from aml_pipeline.register.tables import feature_names
from aml_pipeline.register.versions import find_version
from aml_pipeline_tests.registers import (
    change_settings,
    deliver,
    query,
    register_home,
    register_rows,
    run_steps,
    stored_files,
    worklists,
)

ROWS = register_rows()


def test_the_queue_is_the_top_share_of_each_day_rounded_up(finished_home):
    scored = query(finished_home, "select id, score_in_force, cast(reported_at as date) as day from scores")
    queue = query(finished_home, "from review_queue")
    for day, rows in scored.groupby("day"):
        top = rows.nlargest(math.ceil(len(rows) / 20), "score_in_force")
        assert queue.loc[queue["day"] == day, "score"].tolist() == top["score_in_force"].tolist()
    assert sorted(pd.concat(worklists(finished_home).values())["id"]) == sorted(queue["id"])


def test_a_fixed_number_a_day_issues_only_the_rows_that_are_newly_in(home_copy):
    home = change_settings(home_copy, register={"queue": {"per_day": 3}})
    as_issued = query(home, "select issued_recall, issued_pr_auc from monthly_metrics")
    run_steps(home)
    assert query(home, "select issued_recall, issued_pr_auc from monthly_metrics").equals(as_issued)
    queue, issued = query(home, "from review_queue"), pd.concat(worklists(home).values())
    assert set(queue.groupby("day").size()) == {3}
    assert sorted(issued["id"]) == sorted(queue["id"])
    assert set(issued["arrival"]) == {"new", "rescored"}


def test_neutralising_a_rows_reasons_lowers_its_score_more_than_neutralising_others(finished_home):
    home = finished_home
    model, groups = RegisterModel.of(home, find_version(home, 1)), topics(home.register)
    queued = query(
        home, "select reasons, inputs from issued_scores where queued and model_version = 1 limit 25"
    )
    random, after_reasons, after_others = np.random.default_rng(0), [], []
    for reasons, inputs in queued.values:
        named = [topic for topic in groups if topic.phrase(inputs) in reasons]
        others = random.choice([topic for topic in groups if topic not in named], len(named), replace=False)
        for chosen, results in ((named, after_reasons), (others, after_others)):
            columns = [column for topic in chosen for column in topic.columns if column in model.inputs]
            row = neutralise(pd.DataFrame([inputs])[model.inputs], columns, model.ensemble.typical)
            results.append(model.score(row)["score"].iloc[0])
    assert np.mean(np.less(after_reasons, after_others)) > 0.9


def test_late_and_corrected_rows_are_marked_and_nothing_issued_is_restated(home_copy):
    before = {
        path: content
        for path, content in stored_files(home_copy).items()
        if {"issued_scores", "queues"} & set(path.parts)
    }
    queued = query(home_copy, "select id from review_queue where day > '2025-04-10' order by score desc")
    suspect = ROWS[ROWS["id"] == queued["id"][0]]
    late = suspect.assign(id="late")
    corrected = suspect.assign(amount=suspect["amount"] + 1)
    deliver(home_copy, pd.concat([late, corrected, register_rows("2025-05-01", days=2, seed=1)]), "next.csv")
    run_steps(home_copy, daily_planner, until="worklists")

    after = stored_files(home_copy)
    assert all(after[path] == content for path, content in before.items())
    issued = pd.concat(worklists(home_copy).values())
    assert issued.loc[issued["id"] == "late", "arrival"].tolist() == ["late"]
    assert issued.loc[issued["id"] == queued["id"][0], "arrival"].tolist() == ["new", "corrected"]
    assert "issued before" in issued.loc[issued["id"] == "late", "seen_before"].item()
    assert not issued.duplicated(["id", "amount"]).any()
    assert set(query(home_copy, "select id from review_queue")["id"]) <= set(issued["id"])
    may = query(home_copy, "select distinct scored_by, model_version from scores where month = '2025-05'")
    assert may.values.tolist() == [["champion", 2]]


def test_a_month_of_several_batches_is_remembered_in_the_next(home_copy):
    suspect = ROWS[ROWS["id"] == query(home_copy, "from review_queue order by score desc")["id"][0]]
    for name, day in {"first": "2025-04-29", "second": "2025-04-30"}.items():
        # Each time a new batch for April, and then a correction that moves its row into May.
        row = suspect.assign(id=name, sender=name, occurred_at=pd.Timestamp(day))
        for moved, rows in enumerate([row, row.assign(occurred_at=pd.Timestamp("2025-05-01"))]):
            deliver(home_copy, rows, f"{name}-{moved}.csv")
            run_steps(home_copy, daily_planner, until="worklists")
        issued = query(home_copy, f"select month, arrival from issued_scores where id = '{name}' order by 1")
        assert issued["arrival"].tolist()[1:] == ["corrected"]
        assert issued["month"].tolist() == ["2025-04", "2025-05"]
    assert len(list((home_copy.scratch / "issued").glob("2025-04-*"))) == 1


def test_features_and_scores_kept_from_earlier_files_equal_those_worked_out_afresh(home_copy):
    deliver(home_copy, register_rows("2025-04-20", days=1, seed=1), "late.csv")
    verdict = ROWS.head(1)[["id"]].assign(label=1, decided_at="2025-04-10 12:00")
    deliver(home_copy, verdict, "verdict.csv", "outcomes")
    run_steps(home_copy, until="review_queue")
    tables = (*feature_names(home_copy.register), "scores", "review_queue")
    kept = [(home_copy.store / table / "2025-04.parquet").read_bytes() for table in tables]
    for table in tables:
        (home_copy.store / table / "2025-04.parquet").unlink()
    run_steps(home_copy, until="review_queue")
    assert [(home_copy.store / table / "2025-04.parquet").read_bytes() for table in tables] == kept


def test_rows_of_one_party_stand_together_and_users_text_stays_text(finished_home):
    listed = list(worklists(finished_home).values())[-1]
    assert (listed["party"] != listed["party"].shift()).sum() == listed["party"].nunique() < len(listed)
    sheet = openpyxl.load_workbook(max((finished_home.outputs / "queues").glob("*.xlsx"))).worksheets[0]
    cells = [cell for row in sheet.iter_rows() for cell in row]
    assert {"=1+1", "банк алатау"} <= {cell.value for cell in cells}
    assert all(cell.data_type != "f" for cell in cells)
    assert sheet["A2"].value.startswith("007")


def test_a_live_worklist_knows_nothing_of_the_future(home_copy, monkeypatch):
    monkeypatch.setattr(Home, "now", lambda home: datetime(2025, 5, 4, 8))
    rows = register_rows("2025-05-01", days=3, seed=1)
    mistyped = rows.head(1).assign(id="typo", occurred_at=pd.Timestamp("2025-05-26"))
    for name, delivered in {"first.csv": pd.concat([rows[:60], mistyped]), "next.csv": rows[60:]}.items():
        deliver(home_copy, delivered, name)
        run_steps(home_copy, daily_planner, until="worklists")
    first, second = list(worklists(home_copy).values())[-2:]
    assert "late" not in set(second["arrival"])
    verdict_days = first["seen_before"].str.extractall(r"suspicious on ([\d-]+)")[0]
    assert "2025-01-01" < verdict_days.max() <= "2025-05-04"


def fill_in(home, workbook, verdict_of, decided_on):
    """Does an analyst's work on a worklist, and saves it among the outcomes."""
    book = openpyxl.load_workbook(workbook)
    header, *rows = book.worksheets[0].iter_rows()
    for row in rows:
        cells = {title.value: cell for title, cell in zip(header, row, strict=True)}
        cells["verdict"].value = "suspicious" if verdict_of[cells["id"].value] else "not suspicious"
        cells["decided_at"].value = decided_on
    book.save(home.root / "outcomes" / workbook.name)
    return len(rows)


def test_a_home_in_which_only_queued_rows_ever_get_a_label(tmp_path):
    register = {
        "columns": {"label": ""},
        "outcomes": {"unreviewed": "unknown"},
        "queue": {"sample_share": 0.1},
        "label_delay_days": 0,
    }
    home = register_home(
        tmp_path, ROWS[ROWS["occurred_at"] < "2025-04-01"].drop(columns="label"), register=register
    )
    # The rule that queued rows before there was a model.
    by_rule = ROWS[(ROWS["occurred_at"] < "2025-02-27") & (ROWS["amount"] > 300)]
    deliver(home, by_rule[["id", "label"]].assign(decided_at=by_rule["occurred_at"]), "old.csv", "outcomes")
    run_steps(home, until="worklists")
    (workbook,) = (home.outputs / "queues").glob("*.xlsx")
    reviewed = fill_in(home, workbook, ROWS.set_index("id")["label"], date(2025, 3, 31))
    deliver(home, ROWS[ROWS["occurred_at"] >= "2025-04-01"].drop(columns="label"), "april.csv")
    run_steps(home)

    march, april = worklists(home).values()
    assert set(march["picked_by"]) == {"score", "random sample"}
    assert april["seen_before"].str.contains("decided").any()
    training = Inventory(home).facts("training_set", "2025-04")
    assert training["positives"] + training["negatives"] == len(by_rule) + reviewed
    figures = query(home, "from monthly_metrics where model = 'ensemble'").set_index("month")
    assert figures.loc["2025-03", "label_coverage"] == reviewed / figures.loc["2025-03", "scored_rows"]
    found = march.merge(ROWS[ROWS["label"] == 1], on="id")["picked_by"].value_counts()
    assert figures.loc["2025-03", "issued_recall"] == found["score"] / (
        found["score"] + 10 * found.get("random sample", 0)
    )
    assert figures.loc["2025-04", "label_coverage"] == 0 and pd.isna(figures.loc["2025-04", "pr_auc"])
