import functools
import subprocess
import sys
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch

from aml_pipeline.errors import Refusal
from aml_pipeline.evaluation.metrics import roc_auc
from aml_pipeline.models.ft_transformer import focal_loss
from aml_pipeline.models.registry import FAMILIES, family
from aml_pipeline_tests.datasets import HOSTILE, QUICK, labelled_rows

TRAIN, VALIDATION, TEST = labelled_rows(1200), labelled_rows(400, seed=1), labelled_rows(600, seed=2)
BOOSTERS = ["catboost", "lightgbm", "xgboost"]
every_family = pytest.mark.parametrize("name", FAMILIES)
both_recipes = pytest.mark.parametrize("recipe", ["default", "paper"])


@functools.cache
def fitted(name, recipe="default"):
    return family(name).fit(TRAIN, VALIDATION, replace(QUICK, recipe=recipe))


def contents(folder):
    for path in sorted(folder.iterdir()):
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                yield from map(archive.read, archive.namelist())
        else:
            yield path.read_bytes()


@every_family
@both_recipes
def test_it_learns(name, recipe):
    floor = 0.55 if name == "isolation_forest" else 0.7
    assert roc_auc(TEST.label, fitted(name, recipe).margin(TEST.features)) > floor


@every_family
@both_recipes
def test_a_margin_does_not_depend_on_its_batch(name, recipe):
    model = fitted(name, recipe)
    whole = model.margin(TEST.features)
    assert whole.dtype == np.float64
    for size in (0, 1, 7, 257):
        rows = np.random.default_rng(size).permutation(len(TEST))[:size]
        np.testing.assert_array_equal(model.margin(TEST.features.iloc[rows, ::-1]), whole[rows])


@every_family
def test_saved_files_give_the_same_margins_and_hold_no_text_or_pickle(name, tmp_path):
    fitted(name).save(tmp_path)
    loaded = family(name).load(tmp_path, threads=2)
    np.testing.assert_array_equal(loaded.margin(TEST.features), fitted(name).margin(TEST.features))
    assert "bank" in loaded.columns
    for content in contents(tmp_path):
        assert b"Secret" not in content
        assert not content.startswith((b"\x80\x02", b"\x80\x04", b"\x80\x05"))


@every_family
def test_a_seed_repeats(name):
    again = family(name).fit(TRAIN, VALIDATION, QUICK)
    np.testing.assert_array_equal(again.margin(TEST.features), fitted(name).margin(TEST.features))


@every_family
@pytest.mark.parametrize("columns", [["amount", "empty", "constant"], ["bank", "no_text"]])
def test_it_trains_on_few_rows_of_one_kind_of_column(name, columns):
    rows = np.concatenate([np.flatnonzero(TRAIN.label)[:4], np.flatnonzero(~TRAIN.label)[:253]])
    model = family(name).fit(TRAIN.subset(rows).select(columns), None, QUICK)
    margins = model.margin(TEST.features)
    assert np.isfinite(margins).all()
    assert len(np.unique(margins)) > 1


@every_family
def test_strange_values_get_finite_margins(name):
    rows = TEST.features[:4].assign(
        bank=["never seen", "", None, "Secret Bank"],
        amount=[np.inf, -np.inf, np.nan, 3e38],
        pace=np.nan,
        empty=1.0,
        no_text="now filled",
    )
    assert np.isfinite(fitted(name).margin(rows)).all()


@pytest.mark.parametrize("name", [*BOOSTERS, "random_forest"])
def test_a_monotone_constraint_holds_against_the_data(name):
    numbers = TRAIN.select(["amount", "pace", HOSTILE])
    rising_pace = pd.concat([TEST.features[:1]] * 50).assign(pace=np.linspace(-3, 3, 50))
    free, held = (
        np.diff(family(name).fit(numbers, None, replace(QUICK, monotone=monotone)).margin(rising_pace))
        for monotone in ({}, {"pace": -1})
    )
    assert free.max() > 0 >= held.max()


def test_rounds_and_overrides_reach_the_library():
    model = family("lightgbm").fit(TRAIN, None, replace(QUICK, rounds=7, overrides={"num_leaves": 2}))
    assert [tree["num_leaves"] for tree in model.booster.dump_model()["tree_info"]] == [2] * 7


@pytest.mark.parametrize("name", BOOSTERS)
def test_a_booster_stops_early_only_when_asked(name):
    reversed_labels = replace(VALIDATION, label=~VALIDATION.label)
    options = replace(QUICK, rounds=120)
    assert family(name).fit(TRAIN, reversed_labels, options).rounds == 120
    assert family(name).fit(TRAIN, reversed_labels, replace(options, early_stopping=True)).rounds < 120


def test_margins_undo_the_sampling_of_negatives():
    sampled = replace(TRAIN, weight=np.where(TRAIN.label, 1.0, 10.0))
    margins = family("lightgbm").fit(sampled, None, QUICK).margin(TEST.features)
    np.testing.assert_allclose(margins, fitted("lightgbm").margin(TEST.features) - np.log(10), atol=1e-9)


def test_one_class_is_refused():
    with pytest.raises(Refusal, match="0 positives"):
        family("lightgbm").fit(TRAIN.subset(~TRAIN.label), None, QUICK)


def test_shap_values_account_for_differences_in_margin():
    model, rows = fitted("catboost"), TEST.features[:20]
    assert np.ptp(model.margin(rows) - model.contributions(rows).sum(axis=1)) < 1e-9


def test_focal_loss_by_hand():
    logits, label = torch.tensor([0.8, 0.8]).logit(), torch.tensor([1.0, 0.0])
    assert focal_loss(logits, label).tolist() == pytest.approx(
        [-(0.2**2) * np.log(0.8), -(0.8**2) * np.log(0.2)], rel=1e-5
    )


def test_the_registry_is_light_and_names_real_files():
    code = "import sys, aml_pipeline.models.options; print({'numpy', 'pandas', 'torch'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
    assert all(path.is_file() for entry in FAMILIES.values() for path in entry.source_files)
