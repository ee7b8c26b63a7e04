import numpy as np
import pytest

from aml_pipeline.config.graph import GraphSettings
from aml_pipeline.graph.node2vec import embed
from aml_pipeline_tests.planted_graphs import edge_table, finds_its_community, planted_edges

SETTINGS = GraphSettings()


@pytest.mark.parametrize("settings", [SETTINGS, GraphSettings(p=0.5, q=2)])
def test_it_recovers_communities_also_of_nodes_that_only_receive(settings):
    found = finds_its_community(embed(planted_edges(), settings, seed=0))

    assert found.mean() > 0.9
    assert found[160:].mean() > 0.85


def test_the_seed_fixes_every_bit_in_any_edge_order():
    edges = planted_edges(nodes=60)
    vectors = embed(edges, SETTINGS, seed=1).vectors

    assert np.array_equal(vectors, embed(edges.sample(frac=1, random_state=0), SETTINGS, seed=1).vectors)
    assert not np.array_equal(vectors, embed(edges, SETTINGS, seed=2).vectors)


def test_an_empty_graph():
    assert len(embed(edge_table(), SETTINGS, seed=0)) == 0


def test_a_node_without_another_to_deal_with_is_seen_and_zero():
    edges = edge_table(("a", "a", 5), ("b", None, 1), ("c", "d", 1), ("c", "c", 9))

    vectors, unseen = embed(edges, SETTINGS, seed=0).lookup("abcd")

    assert not unseen.any()
    assert vectors.any(axis=1).tolist() == [False, False, True, True]


def test_vectors_stay_bounded_around_a_hub():
    star = edge_table(*((str(leaf), "hub", 10.0 ** (leaf % 7)) for leaf in range(2_000)))

    assert np.abs(embed(star, SETTINGS, seed=0).vectors).max() < 10


@pytest.mark.parametrize("weight", [0, -1, np.nan, np.inf])
def test_a_weight_must_be_positive(weight):
    with pytest.raises(ValueError, match="weight"):
        embed(edge_table(("a", "b", weight)), SETTINGS, seed=0)
