"""Times the native Node2Vec against fastnode2vec, PecanPy and StellarGraph.

All walk the same graph with the same settings, after a call that compiles. The peers get every core.
"""

import argparse
import json
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from measuring import Figure, duration, report, speed_up, timed
from node2vec_graphs import Graph, community_accuracy, planted
from node2vec_quality import ALLOWED_SHORTFALL, stellargraph

from aml_pipeline.config.graph import GraphSettings
from aml_pipeline.graph.embedding import DIMENSIONS, Embedding
from aml_pipeline.graph.network import Network
from aml_pipeline.graph.node2vec import embed

HERE = Path(__file__).absolute().parent
PEERS_PYTHON = HERE.parent / ".venv-node2vec-peers/bin/python"
PEERS = ("fastnode2vec", "PecanPy")
SETTINGS = GraphSettings()
MOST_STELLARGRAPH_NODES = 6_000


def run_native(graph: Graph) -> tuple[Embedding, float]:
    embed(graph.edges.head(10), SETTINGS, seed=0)
    return timed(lambda: embed(graph.edges, SETTINGS, seed=0))


def run_peer(peer: str, graph: Graph) -> tuple[Embedding, float]:
    network = Network.of(graph.edges).with_backward_edges(SETTINGS.backward_weight)
    with TemporaryDirectory() as name:
        folder = Path(name)
        np.savez(
            folder / "edges.npz", sources=network.sources, targets=network.targets, weights=network.weights
        )
        (folder / "settings.json").write_text(json.dumps(SETTINGS.model_dump() | {"dimensions": DIMENSIONS}))
        subprocess.run([PEERS_PYTHON, HERE / "node2vec_peers.py", peer, folder], check=True)
        with np.load(folder / "result.npz") as result:
            return network.embedding(result["vectors"]), float(result["seconds"])


def run_stellargraph(graph: Graph) -> tuple[Embedding, float]:
    """As the product runs it, so with the start of its process."""
    return timed(lambda: stellargraph(graph.edges, seed=0))


def compare(nodes: int) -> Figure:
    graph = planted(nodes)
    runs = {"native": run_native(graph)} | {peer: run_peer(peer, graph) for peer in PEERS}
    if nodes <= MOST_STELLARGRAPH_NODES:
        runs["StellarGraph"] = run_stellargraph(graph)
    accuracy = {name: community_accuracy(graph, embedding) for name, (embedding, _) in runs.items()}
    if accuracy["native"] < max(accuracy.values()) - ALLOWED_SHORTFALL:
        raise SystemExit(
            f"The native vectors are worse than a peer's, so the times do not compare: {accuracy}"
        )
    seconds = {name: seconds for name, (_, seconds) in runs.items()}
    ours = seconds.pop("native")
    work = f"Node2Vec, {nodes:,} nodes; community accuracy {accuracy['native']:.3f}"
    peers = "; ".join(f"{peer}: {duration(seconds[peer])} ({accuracy[peer]:.3f})" for peer in seconds)
    return speed_up(work, ours, "", min(seconds.values()), 5)._replace(against=peers)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, nargs="+", default=[5_475, 55_000])
    report(map(compare, parser.parse_args().nodes))
