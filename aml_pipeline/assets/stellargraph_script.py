"""Node2Vec by StellarGraph and gensim. Dagster Pipes runs this file under Python 3.8.

It cannot import the package. It sees numbered nodes only, and writes one vector for each number.
"""

from typing import Any

import numpy as np
import pandas as pd
import stellargraph
from dagster_pipes import open_dagster_pipes
from gensim.models import Word2Vec


def walk(edges: pd.DataFrame, nodes: range, job: Any) -> list:
    graph = stellargraph.StellarDiGraph(pd.DataFrame(index=nodes), edges)
    return stellargraph.data.BiasedRandomWalk(graph).run(
        nodes=nodes,
        n=job["walks_per_node"],
        length=job["walk_length"],
        p=job["p"],
        q=job["q"],
        weighted=True,
        seed=job["seed"],
    )


def learn(walks: list, nodes: range, job: Any) -> np.ndarray:
    # The walks come grouped by their first node, and gradient descent needs them mixed.
    order = np.random.default_rng(job["seed"]).permutation(len(walks))
    model = Word2Vec(
        [[str(node) for node in walks[index]] for index in order],
        vector_size=job["dimensions"],
        window=job["window"],
        min_count=0,
        sg=1,
        epochs=1,
        seed=job["seed"],
        workers=1,  # with more, the same seed gives other vectors
    )
    return model.wv[[str(node) for node in nodes]]


def main() -> None:
    with open_dagster_pipes() as pipes:
        job = pipes.extras
        nodes = range(job["nodes"])
        walks = walk(pd.DataFrame(dict(np.load(job["edges_file"]))), nodes, job)
        pipes.log.info(f"StellarGraph {stellargraph.__version__} made {len(walks):,} walks.")
        np.save(job["vectors_file"], learn(walks, nodes, job))


if __name__ == "__main__":
    main()
