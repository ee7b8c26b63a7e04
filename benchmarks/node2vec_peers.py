"""Times one peer on one graph, in the peers' own environment. `node2vec_speed.py` runs it.

Usage: python node2vec_peers.py PEER FOLDER. The folder holds `edges.npz` and `settings.json`.
"""

import json
import os
import sys
import time
from pathlib import Path

import fastnode2vec
import numpy as np
from gensim.models import Word2Vec
from pecanpy.graph import AdjlstGraph
from pecanpy.pecanpy import PreCompFirstOrder

WORKERS = os.cpu_count()


def by_fastnode2vec(edges: list, names: list, settings: dict) -> np.ndarray:
    graph = fastnode2vec.Graph(edges, directed=True, weighted=True, verbose=False)
    model = fastnode2vec.Node2Vec(
        graph, settings["dimensions"], settings["walk_length"], settings["window"], workers=WORKERS
    )
    model.train(epochs=settings["walks_per_node"], verbose=False)
    return model.wv[names]


def by_pecanpy(edges: list, names: list, settings: dict) -> np.ndarray:
    """In its fastest mode for a weighted graph with p = q = 1."""
    lists = AdjlstGraph()
    for edge in edges:
        lists.add_edge(*edge, directed=True)
    graph = PreCompFirstOrder.from_adjlst_graph(lists, workers=WORKERS)
    # PecanPy does not count the first node of a walk.
    walks = graph.simulate_walks(settings["walks_per_node"], settings["walk_length"] - 1)
    model = Word2Vec(
        walks,
        vector_size=settings["dimensions"],
        window=settings["window"],
        sg=1,
        min_count=0,
        epochs=1,
        workers=WORKERS,
    )
    return model.wv[names]


def main() -> None:
    peer = {"fastnode2vec": by_fastnode2vec, "PecanPy": by_pecanpy}[sys.argv[1]]
    folder = Path(sys.argv[2])
    settings = json.loads((folder / "settings.json").read_text())
    arrays = np.load(folder / "edges.npz")
    sources, targets = (arrays[end].astype(str).tolist() for end in ("sources", "targets"))
    edges = list(zip(sources, targets, arrays["weights"].tolist(), strict=True))
    names = [str(node) for node in range(arrays["sources"].max() + 1)]

    peer([("0", "1", 1.0), ("1", "0", 1.0)], ["0"], settings)  # compiles
    started = time.perf_counter()
    vectors = peer(edges, names, settings)
    seconds = time.perf_counter() - started
    np.savez(folder / "result.npz", vectors=vectors, seconds=seconds)


if __name__ == "__main__":
    main()
