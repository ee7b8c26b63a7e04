import pytest

from aml_pipeline.models.options import FitOptions, ModelSettings
from aml_pipeline.triage.grid import run_grid


def test_ctgan_adds_training_rows_and_leaves_the_test_rows_alone(alerts):
    pytest.importorskip("ctgan")
    profiles = type(alerts)(alerts.table.drop(columns=alerts.columns("amounts")))
    results = run_grid(profiles, FitOptions(settings=ModelSettings(rounds=10)), ctgan_epochs=1).results
    assert set(results["sampling"]) == {"none", "undersampling", "CTGAN"}
    assert (results["true_positives"] + results["false_negatives"]).nunique() == 1
