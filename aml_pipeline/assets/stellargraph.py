"""The StellarGraph engine: Node2Vec in another Python, through Dagster Pipes."""

from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from dagster import (
    AssetExecutionContext,
    OpExecutionContext,
    PipesFileContextInjector,
    PipesFileMessageReader,
    PipesSubprocessClient,
)

from aml_pipeline.graph.engine import stellargraph_python
from aml_pipeline.home import Home

if TYPE_CHECKING:
    import pandas as pd

    from aml_pipeline.graph.embedding import Embedding

_SCRIPT = files("aml_pipeline.assets") / "stellargraph_script.py"


def embed_through_pipes(
    context: AssetExecutionContext | OpExecutionContext, home: Home, edges: "pd.DataFrame", seed: int
) -> "Embedding":
    """Like `node2vec.embed`. After Pipes, Dagster needs the calling asset to return a result, not None."""
    import numpy as np

    from aml_pipeline.graph.embedding import DIMENSIONS
    from aml_pipeline.graph.network import Network

    python = stellargraph_python(home)
    network = Network.of(edges)
    if not network.names:
        return network.embedding(np.empty((0, DIMENSIONS)))
    home.scratch.mkdir(exist_ok=True)
    with TemporaryDirectory(prefix="stellargraph-", dir=home.scratch) as folder:
        edges_file, vectors_file = Path(folder, "edges.npz"), Path(folder, "vectors.npy")
        np.savez(edges_file, source=network.sources, target=network.targets, weight=network.weights)
        PipesSubprocessClient(
            context_injector=PipesFileContextInjector(f"{folder}/context.json"),
            message_reader=PipesFileMessageReader(f"{folder}/messages.jsonl"),
            cwd=folder,
        ).run(
            context=context,
            # -I also keeps this file, which lies beside the script, from hiding the library of its name.
            command=[str(python), "-I", "-B", str(_SCRIPT)],
            # Keras and Matplotlib write their settings and caches as soon as they are imported.
            env={
                **dict.fromkeys(["KERAS_HOME", "MPLCONFIGDIR", "TMPDIR"], folder),
                "OPENBLAS_NUM_THREADS": "1",
                "TF_CPP_MIN_LOG_LEVEL": "3",
            },
            extras={
                **home.register.graph.model_dump(
                    include={"walk_length", "walks_per_node", "window", "p", "q"}
                ),
                "dimensions": DIMENSIONS,
                "seed": seed,
                "nodes": len(network.names),
                "edges_file": str(edges_file),
                "vectors_file": str(vectors_file),
            },
        )
        return network.embedding(np.load(vectors_file))
