"""Compares the vectors of the two Node2Vec engines. Needs `make stellargraph`.

Usage: python benchmarks/node2vec_quality.py DATA_FOLDER
"""

import argparse
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from node2vec_graphs import community_accuracy, icij, link_aucs, planted
from threadpoolctl import threadpool_limits

from aml_pipeline.config.graph import GraphSettings
from aml_pipeline.graph.embedding import Embedding
from aml_pipeline.graph.node2vec import embed

STELLARGRAPH_PYTHON = Path(__file__).absolute().parents[1] / ".venv-stellargraph/bin/python"
ALLOWED_SHORTFALL = 0.02


def native(edges: pd.DataFrame, seed: int) -> Embedding:
    return embed(edges, GraphSettings(), seed)


def stellargraph(edges: pd.DataFrame, seed: int) -> Embedding:
    """As the product runs it: from an asset, through Pipes."""
    import dagster

    from aml_pipeline.assets.stellargraph import embed_through_pipes
    from aml_pipeline.config import Settings
    from aml_pipeline.home import Home

    register = {
        "first_month": "2025-01",
        "columns": {"occurred_at": "at", "amount": "amount", "sender_bank": "from", "recipient_bank": "to"},
        "graph": {"engine": "stellargraph", "python": str(STELLARGRAPH_PYTHON)},
    }
    with TemporaryDirectory() as folder:
        home = Home(Path(folder), Settings.model_validate({"register": register}))

        @dagster.asset
        def vectors(context: dagster.AssetExecutionContext) -> dagster.Output:
            return dagster.Output(embed_through_pipes(context, home, edges, seed))

        quiet = {"loggers": {"console": {"config": {"log_level": "ERROR"}}}}
        return dagster.materialize_to_memory([vectors], run_config=quiet).output_for_node("vectors")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_folder", type=Path, help="holds icij-transactions.csv")
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()

    runs = []
    for name, graph in {"planted": planted(2_000), "icij": icij(arguments.data_folder)}.items():
        largest = graph.communities.value_counts(normalize=True).max()
        print(f"{name}: {len(graph.edges):,} edges; the largest community is {largest:.3f} of the nodes")
        for engine in (native, stellargraph):
            for seed in range(arguments.seeds):
                accuracy = community_accuracy(graph, engine(graph.edges, seed))
                aucs = link_aucs(graph, partial(engine, seed=seed), seed)
                print(f"{name}, {engine.__name__}, seed {seed}: accuracy {accuracy:.3f}", flush=True)
                runs.append((name, engine.__name__, accuracy, *aucs))
    table = pd.DataFrame(runs, columns=["graph", "engine", "community_accuracy", "link_auc", "matched_auc"])
    by_engine = table.groupby(["engine", "graph"])
    print(by_engine.agg(["mean", "std"]).round(3).to_string())
    shortfall = (by_engine.mean().loc["stellargraph"] - by_engine.mean().loc["native"]).max(axis=None)
    if shortfall > ALLOWED_SHORTFALL:
        raise SystemExit(f"The native engine falls {shortfall:.3f} short of StellarGraph.")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
