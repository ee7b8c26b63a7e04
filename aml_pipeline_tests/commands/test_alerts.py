import json
import shutil

import duckdb
import pandas as pd
import pytest
from click.testing import CliRunner

from aml_pipeline import cli
from aml_pipeline.assets.location import definitions_of
from aml_pipeline.errors import Refusal
from aml_pipeline.home import Home
from aml_pipeline.planning.inventory import Inventory
from aml_pipeline.store.files import write_json
from aml_pipeline.tracking.tracker import Tracker
from aml_pipeline.triage.places import accepted_recipe_file
from aml_pipeline_tests.alert_homes import COLUMNS, VARIABLES, alert_home, alert_rows, history_rows

ROWS = alert_rows().assign(client=lambda rows: [f"client-{n % 150}" for n in range(len(rows))])
HISTORY = history_rows(ROWS[:-1], 10)
SETTINGS = {
    "columns": COLUMNS | {"customer": "client"},
    "variables": VARIABLES,
    "study": {"tuning_trials": 1, "challengers": [], "ctgan_epochs": 0, "min_gain": 0.5},
}


def aml_alerts(root, *arguments):
    """In this process, which has the libraries loaded already."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("aml_pipeline.environment.confine", lambda home: None)
        patch.setenv("AML_HOME", str(root))
        return CliRunner().invoke(cli.aml, ["alerts", *arguments], catch_exceptions=False).output


def scores(home):
    with duckdb.connect(
        home.catalog, read_only=True, config={"autoinstall_known_extensions": False}
    ) as catalog:
        return catalog.table("alert_scores").df().set_index("id")


def mlflow_runs(home):
    client = Tracker(home).client
    return client.search_runs([client.get_experiment_by_name("alerts").experiment_id])


@pytest.fixture(scope="module")
def ranked(tmp_path_factory):
    home = alert_home(tmp_path_factory.mktemp("ranked"), ROWS, HISTORY, **SETTINGS)
    assert "Ranked 40 unlabelled alerts by the default recipe" in aml_alerts(home.root, "run")
    return home


@pytest.fixture
def home(ranked, tmp_path):
    return Home.open(shutil.copytree(ranked.root, tmp_path / "copy"))


def test_unlabelled_alerts_come_out_ranked_with_reasons(ranked):
    found = scores(ranked)
    assert sorted(found.index) == ROWS["id"][200:].tolist()
    assert found["rank"].tolist() == list(range(1, 41)) and found["score"].is_monotonic_decreasing
    refunds = ROWS.set_index("id")["refunds"][found.index]
    assert refunds[:10].mean() > refunds[-10:].mean() + 2
    assert f"refunds is {refunds.iloc[0]} (usually 1)" in found["reasons"].iloc[0]
    assert pd.read_excel(ranked.outputs / "alerts" / "alert_scores.xlsx", engine="openpyxl")[
        "id"
    ].tolist() == list(found.index)
    assert "Nothing to do" in aml_alerts(ranked.root, "run")


def test_other_unlabelled_alerts_cause_no_refit_and_change_no_score(ranked, home):
    later = ROWS[200:205].assign(id=list("vwxyz"), region="Westmark", raised=pd.Timestamp("2026-01-01"))
    rows = pd.concat([later, ROWS[:200], ROWS[230:]])
    history = pd.concat([history_rows(later).assign(kind="crypto"), HISTORY[HISTORY["id"].isin(rows["id"])]])
    aml_alerts(alert_home(home.root, rows, history, **SETTINGS).root, "run")
    assert Inventory(home).record("alert_model") == Inventory(ranked).record("alert_model")
    kept = ROWS["id"][230:]
    assert len(scores(home)) == 15
    assert scores(home).loc[kept, ["score", "reasons"]].equals(scores(ranked).loc[kept, ["score", "reasons"]])


def test_a_refusal_is_one_whole_message_and_leaves_earlier_results(ranked, home):
    pd.concat([ROWS, ROWS[:1]]).to_csv(home.root / "alerts.csv", index=False)
    with pytest.raises(Refusal, match=r"repeated alert ids.*'A0000'.*Keep one row"):
        aml_alerts(home.root, "run")
    assert scores(home).equals(scores(ranked))


def test_the_study_reports_and_its_recipe_takes_over(tmp_path):
    # With the notes, which this search cannot accept, the default would be clearly better.
    rows = ROWS.assign(notes="address changed")
    rows.loc[::2, "notes"] = "обналичивание overpaid"
    home = alert_home(tmp_path, rows, **SETTINGS)
    printed = aml_alerts(home.root, "study")
    assert "Against the default recipe" in printed and "study never saw these" not in printed
    assert "by the accepted recipe" in printed and "The grid has no CTGAN rows" in printed
    folder = home.outputs / "alerts"
    summary = json.loads((folder / "study.json").read_text())
    assert summary["folds"] == "grouped" and summary["held_out_roc_auc"]["low"] > 0.7
    grid, ledger = pd.read_csv(folder / "grid.csv"), pd.read_csv(folder / "ledger.csv")
    assert len(grid) == 3 * 2 * 2 * 2 and grid["roc_auc"].min() > 0.7
    assert {"Optuna tuning", "Null-importance selection", "Analytic-SQL variables"} <= set(ledger["change"])
    assert sum(run.data.tags["kind"] == "experiment" for run in mlflow_runs(home)) == len(ledger)
    page = (folder / "study.html").read_text(encoding="utf-8")
    assert "χ² test" in page and "false alerts closed" in page
    assert "threshold" not in summary["closure"][0] and printed.count("close below") == 1

    records = [
        path for name in ("mlflow", "dagster") for path in (home.root / name).rglob("*") if path.is_file()
    ]
    for private in ("overpaid", "обналичивание", "client-1", "Northmark"):
        assert not [path for path in records if private.encode() in path.read_bytes()]

    printed = aml_alerts(alert_home(tmp_path, rows, HISTORY, **SETTINGS).root, "run")
    assert "its recipe leaves them out: amounts, rhythm" in printed


def test_a_recipe_that_is_clearly_worse_leaves_the_default_in_force(tmp_path):
    # Only the notes tell the classes apart, and no gain is large enough for the search to accept them.
    rows = ROWS.assign(refunds=1)
    home = alert_home(tmp_path, rows, study=SETTINGS["study"] | {"min_gain": 1, "tuning_trials": 0})
    write_json(accepted_recipe_file(home), {"families": ["flags"]})
    printed = aml_alerts(home.root, "study")
    assert "by the default recipe" in printed and "clearly worse" in printed


def test_both_jobs_share_a_home(tmp_path):
    roles = {"occurred_at": "at", "amount": "amount", "sender": "from", "recipient": "to", "label": "label"}
    register = {"first_month": "2025-01", "last_month": "2025-03", "columns": roles}
    definitions = definitions_of(alert_home(tmp_path, ROWS, tables={"register": register}))
    assets = {key.to_user_string() for key in definitions.resolve_all_asset_keys()}
    assert {"scores", "alert_scores"} <= assets
    assert "alert_study" in {job.name for job in definitions.resolve_all_job_defs()}


def test_the_demo_never_writes_into_a_real_home(ranked):
    with pytest.raises(Refusal, match="is not a demo of alerts"):
        aml_alerts(ranked.root, "demo")
