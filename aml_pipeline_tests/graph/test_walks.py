from collections import Counter, defaultdict

import numpy as np
import pytest

from aml_pipeline.graph.network import Network
from aml_pipeline.graph.walks import Walker
from aml_pipeline_tests.planted_graphs import edge_table

# "e" only receives, "f" only sends, "a" to "b" repeats and "c" has a self-loop.
EDGES = [
    ("a", "b", 2), ("a", "b", 1), ("a", "c", 1), ("b", "a", 1), ("b", "c", 4), ("b", "d", 2),
    ("c", "c", 9), ("c", "a", 2), ("c", "e", 1), ("d", "e", 3), ("d", "b", 1), ("f", "d", 2),
]  # fmt: skip


def exact_chances(previous, node, p, q, backward_weight):
    weights = defaultdict(Counter)
    for source, target, weight in EDGES:
        if source != target:
            weights[source][target] += weight
            weights[target][source] += weight * (1 if target == "e" else backward_weight)

    def bias(other):
        if previous is None:
            return 1
        return 1 / p if other == previous else 1 if weights[previous][other] else 1 / q

    biased = np.array([weights[node][other] * bias(other) for other in "abcdef"])
    return biased / biased.sum()


@pytest.mark.parametrize("backward_weight", [0, 0.5])
@pytest.mark.parametrize(("p", "q"), [(1, 1), (0.25, 4), (4, 0.25), (100, 0.01)])
def test_step_frequencies_match_the_second_order_probabilities(p, q, backward_weight):
    network = Network.of(edge_table(*EDGES)).with_backward_edges(backward_weight)
    walks = Walker(network, p, q).walk(np.arange(6).repeat(20_000), 4, np.random.default_rng(0))

    # 6 stands for "no previous node".
    steps = np.lib.stride_tricks.sliding_window_view(np.insert(walks, 0, 6, axis=1), 3, axis=1)
    counts = np.bincount((steps @ [36, 6, 1]).ravel(), minlength=7 * 36).reshape(7, 6, 6)
    names = [*"abcdef", None]
    for previous, node in np.argwhere(counts.sum(axis=2)):
        seen = counts[previous, node]
        chances = exact_chances(names[previous], names[node], p, q, backward_weight)
        expected = chances * seen.sum()
        assert (abs(seen - expected) <= 5 * np.sqrt(expected * (1 - chances)) + (chances > 0)).all()
