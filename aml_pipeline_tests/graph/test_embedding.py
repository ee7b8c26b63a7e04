import duckdb
import numpy as np
import pandas as pd
import pytest

from aml_pipeline.graph.embedding import DIMENSIONS, Embedding, column_families

NAMES = ["Көкжиек Банк", "Northern Trustee", "004512"]
VECTORS = np.random.default_rng(0).normal(size=(3, DIMENSIONS)).astype(np.float32)
EMBEDDING = Embedding.of(NAMES, VECTORS)


def of_family(columns, family):
    return columns[[name for name, its in column_families().items() if its == family]].to_numpy()


def test_pair_columns_are_both_vectors_and_their_product():
    columns = EMBEDDING.pair_columns([NAMES[2], NAMES[0]], [NAMES[1], NAMES[0]])

    assert list(columns) == list(column_families())
    assert columns.shape == (2, 194)
    assert set(columns.dtypes) == {np.dtype("float32")}
    assert np.array_equal(of_family(columns, "sender_bank_embedding"), VECTORS[[2, 0]])
    assert np.array_equal(of_family(columns, "recipient_bank_embedding"), VECTORS[[1, 0]])
    assert np.array_equal(of_family(columns, "bank_embedding_product"), VECTORS[[2, 0]] * VECTORS[[1, 0]])
    assert not of_family(columns, "bank_unseen").any()


@pytest.mark.parametrize("dtype", [object, "string", "category"])
def test_unseen_and_null_banks_get_zeros_and_a_flag(dtype):
    senders = pd.Series(["4512", None, NAMES[1]], index=[7, 3, 9], dtype=dtype)

    columns = EMBEDDING.pair_columns(senders, pd.Series([None] * 3, dtype=dtype))

    assert list(columns.index) == [7, 3, 9]
    assert of_family(columns, "bank_unseen").tolist() == [[1, 1], [1, 1], [0, 1]]
    assert np.array_equal(of_family(columns, "sender_bank_embedding"), VECTORS[[1, 1, 1]] * [[0], [0], [1]])


def test_no_rows_and_no_nodes():
    assert EMBEDDING.pair_columns([], []).shape == (0, 194)
    assert Embedding.empty().pair_columns(["a"], ["b"]).sum(axis=None) == 2


def test_the_hash_of_a_name_never_changes():
    """Stored models would lose every bank."""
    assert Embedding.of(["abc"], VECTORS[:1]).keys.tobytes().hex() == "d8bb14d833d59559"


def test_a_saved_embedding_gives_the_same_vectors_and_holds_no_name(tmp_path):
    EMBEDDING.save(tmp_path / "model")

    assert np.array_equal(Embedding.load(tmp_path / "model").lookup(NAMES)[0], VECTORS)
    (file,) = (tmp_path / "model").iterdir()
    assert {dtype.kind for dtype in pd.read_parquet(file).dtypes} == {"i", "f"}


@pytest.mark.parametrize("embedding", [EMBEDDING, Embedding.empty()])
def test_the_frame_survives_duckdb(embedding):
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as connection:
        frame = connection.from_df(embedding.to_frame()).order("dimension_00").df()

    assert np.array_equal(Embedding.from_frame(frame).lookup(NAMES)[0], embedding.lookup(NAMES)[0])
