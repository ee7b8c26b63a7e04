import pytest

from aml_pipeline.models.options import FitOptions, ModelSettings
from aml_pipeline.triage.alerts import Alerts
from aml_pipeline.triage.grid import run_grid


def test_ctgan_adds_training_rows_and_leaves_the_test_rows_alone(alerts):
    pytest.importorskip("ctgan")
    profiles = Alerts(alerts.table.drop(columns=alerts.columns("amounts")))
    results = run_grid(profiles, FitOptions(settings=ModelSettings(rounds=10)), ctgan_epochs=1).results
    assert set(results["sampling"]) == {"none", "undersampling", "CTGAN"}
    assert (results["true_positives"] + results["false_negatives"]).nunique() == 1


def test_notes_alone_fill_the_grid(alerts):
    notes = Alerts(alerts.table[["label", "customer", "notes: notes"]])
    grid = run_grid(notes, FitOptions(settings=ModelSettings(rounds=5)), ctgan_epochs=0)
    assert len(grid.results) == 3 * 2 * 2 and grid.results["roc_auc"].min() > 0.7
    assert "no CTGAN rows" in grid.notes[0]
