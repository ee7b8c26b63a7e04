from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from aml_pipeline.errors import Refusal
from aml_pipeline.models.columns import strongest_columns, useful_columns
from aml_pipeline.models.encoding import Encoder, digest
from aml_pipeline.models.registry import family
from aml_pipeline_tests.datasets import HOSTILE, QUICK, labelled_rows

ROWS = labelled_rows(3000)


def with_embeddings(banks):
    random = np.random.default_rng(0)
    vectors = random.normal(size=(banks, 64))[random.integers(banks, size=len(ROWS))]
    embedding = pd.DataFrame(vectors, dtype=np.float32).add_prefix("vector_")
    families = {**ROWS.families, **dict.fromkeys(embedding, "sender_bank_embedding")}
    return replace(ROWS, features=ROWS.features.join(embedding), families=families)


@pytest.mark.parametrize(("banks", "dimensions"), [(12, 2), (5000, 64)])
def test_embedding_dimensions_follow_the_number_of_banks(banks, dimensions):
    assert sum(name.startswith("vector_") for name in useful_columns(with_embeddings(banks))) == dimensions


def test_the_paper_recipe_keeps_every_column():
    rows = with_embeddings(12)
    model = family("lightgbm").fit(rows, None, replace(QUICK, recipe="paper", rounds=1))
    assert set(model.columns) == set(rows.features)


def test_columns_that_never_vary_are_left_out():
    assert set(ROWS.features) - set(useful_columns(ROWS)) == {"constant", "empty", "no_text"}
    with pytest.raises(Refusal, match="No feature varies"):
        useful_columns(ROWS.select(["constant", "empty"]))


def test_the_strongest_columns_are_those_behind_the_label():
    assert set(strongest_columns(with_embeddings(5000), 3, QUICK)) == {"amount", "pace", HOSTILE}


def test_categories_are_ranked_by_frequency_and_rare_ones_count_as_unseen():
    seen = pd.DataFrame({"bank": ["a"] * 3 + ["b"] * 5 + [None] * 4 + ["rare"]})
    rows = pd.DataFrame({"bank": ["b", None, "a", "rare", "new", digest("a")]})
    for kind in (object, "string", "category"):
        assert Encoder.fit(seen, ["bank"]).matrix(rows.astype(kind))[:, 0].tolist() == [1, 2, 3, 0, 0, 3]
