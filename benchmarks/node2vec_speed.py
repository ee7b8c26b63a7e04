"""Times the native Node2Vec against fastnode2vec and PecanPy. `make bench-node2vec` builds their environment.

All walk the same graph with the same settings, after a call that compiles. The peers get every core.
"""

import argparse
import json
import subprocess
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from node2vec_graphs import Graph, community_accuracy, planted

from aml_pipeline.config.graph import GraphSettings
from aml_pipeline.graph.embedding import DIMENSIONS, Embedding
from aml_pipeline.graph.network import Network
from aml_pipeline.graph.node2vec import embed

HERE = Path(__file__).absolute().parent
PEERS_PYTHON = HERE.parent / ".venv-node2vec-peers/bin/python"
PEERS = ("fastnode2vec", "pecanpy")
SETTINGS = GraphSettings()
ALLOWED_SHORTFALL = 0.02


def run_native(graph: Graph) -> tuple[Embedding, float, float]:
    """The embedding, the seconds on the clock and the seconds of CPU."""
    embed(graph.edges.head(10), SETTINGS, seed=0)
    started, cpu_started = time.perf_counter(), time.process_time()
    embedding = embed(graph.edges, SETTINGS, seed=0)
    return embedding, time.perf_counter() - started, time.process_time() - cpu_started


def run_peer(peer: str, graph: Graph) -> tuple[Embedding, float, float]:
    network = Network.of(graph.edges).with_backward_edges(SETTINGS.backward_weight)
    with TemporaryDirectory() as name:
        folder = Path(name)
        np.savez(
            folder / "edges.npz", sources=network.sources, targets=network.targets, weights=network.weights
        )
        (folder / "settings.json").write_text(json.dumps(SETTINGS.model_dump() | {"dimensions": DIMENSIONS}))
        subprocess.run([PEERS_PYTHON, HERE / "node2vec_peers.py", peer, folder], check=True)
        with np.load(folder / "result.npz") as result:
            return network.embedding(result["vectors"]), *result["seconds"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, nargs="+", default=[5_475, 55_000])
    for nodes in parser.parse_args().nodes:
        graph = planted(nodes)
        runs = {"native": run_native(graph)} | {peer: run_peer(peer, graph) for peer in PEERS}
        table = pd.DataFrame(
            [(*seconds, community_accuracy(graph, embedding)) for embedding, *seconds in runs.values()],
            index=list(runs),
            columns=["seconds", "cpu_seconds", "community_accuracy"],
        )
        native, peers = table.loc["native"], table.drop("native")
        print(f"\n{nodes:,} nodes, {len(graph.edges):,} edges\n{table.round(3).to_string()}")
        print(
            f"{peers['seconds'].min() / native['seconds']:.1f} times as fast as the fastest peer", flush=True
        )
        if native["community_accuracy"] < peers["community_accuracy"].max() - ALLOWED_SHORTFALL:
            raise SystemExit("The native vectors are worse than a peer's, so the times do not compare.")


if __name__ == "__main__":
    main()
