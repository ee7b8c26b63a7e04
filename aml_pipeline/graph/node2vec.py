"""The native Node2Vec engine."""

import numpy as np
import pandas as pd

from aml_pipeline.config.graph import GraphSettings
from aml_pipeline.graph.embedding import DIMENSIONS, Embedding
from aml_pipeline.graph.network import Network
from aml_pipeline.graph.skipgram import SkipGram
from aml_pipeline.graph.walks import Walker


def embed(edges: pd.DataFrame, settings: GraphSettings, seed: int) -> Embedding:
    """Vectors for the nodes of `edges`, which has the columns `source`, `target` and `weight`."""
    network = Network.of(edges)
    if not network.names:
        return network.embedding(np.empty((0, DIMENSIONS)))
    random = np.random.default_rng(seed)
    walker = Walker(network.with_backward_edges(settings.backward_weight), settings.p, settings.q)

    def one_walk_per_node() -> np.ndarray:
        return walker.walk(random.permutation(len(network.names)), settings.walk_length, random)

    model = SkipGram(np.bincount(one_walk_per_node().ravel()), settings.window, random)
    rounds = settings.walks_per_node
    for done in range(rounds):
        model.learn(one_walk_per_node(), done / rounds, (done + 1) / rounds)
    return network.embedding(model.vectors)
