"""Small graphs whose communities are known."""

import numpy as np
import pandas as pd

from aml_pipeline_tests.homes import make_home


def edge_table(*edges):
    return pd.DataFrame(list(edges), columns=["source", "target", "weight"])


def planted_edges(nodes=240, groups=6, seed=0):
    """Node n is in community n % groups. A third of the nodes only receive."""
    random = np.random.default_rng(seed)
    sources = random.integers(nodes * 2 // 3, size=8 * nodes)
    targets = random.integers(nodes, size=len(sources))
    targets = np.where(
        random.random(len(sources)) < 0.9, targets - targets % groups + sources % groups, targets
    )
    return edge_table(
        *((f"Банк {s}", f"Банк {t}", random.uniform(1, 3)) for s, t in zip(sources, targets, strict=True))
    )


def finds_its_community(embedding, nodes=240, groups=6):
    """For each node: whether the nearest other vector is of its own community."""
    vectors, _ = embedding.lookup([f"Банк {node}" for node in range(nodes)])
    vectors = vectors - vectors.mean(axis=0)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    nearest = (vectors @ vectors.T - 2 * np.eye(nodes)).argmax(axis=1)
    return nearest % groups == np.arange(nodes) % groups


def home_with_graph(folder, **graph):
    columns = {"occurred_at": "at", "amount": "amount", "sender_bank": "from", "recipient_bank": "to"}
    return make_home(folder, register={"first_month": "2025-01", "columns": columns, "graph": graph})
