import pytest

from aml_pipeline.planning.inventory import Inventory
from aml_pipeline.triage import members
from aml_pipeline.triage.model import TriageModel
from aml_pipeline.triage.places import model_folder
from aml_pipeline_tests.alert_homes import alert_home, alert_rows, build


def test_thresholds_from_time_ordered_folds_are_on_the_scale_of_the_issued_scores(tmp_path, monkeypatch):
    # Every fit gives an alert the same margin, so a threshold is the score issued at some number of refunds.
    monkeypatch.setattr(members, "margin", lambda models, rows: rows["numbers: refunds"].to_numpy(float))
    rows = alert_rows()
    rows.loc[200:, "raised"] = rows["raised"].max()
    home = alert_home(tmp_path, rows)
    cut = build(home, "alert_validation")["threshold"][0]
    inventory = Inventory(home)
    assert inventory.facts("alert_validation")["folds"] == "time" != inventory.facts("alert_model")["folds"]
    model = TriageModel.load(model_folder(home, inventory.facts("alert_model")["version"]))
    issued = model.probability(rows.rename(columns={"refunds": "numbers: refunds"}))
    assert abs(issued - cut).min() == pytest.approx(0, abs=1e-9)
