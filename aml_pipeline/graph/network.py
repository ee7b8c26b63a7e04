"""A table of edges as the numbered graph that both engines walk."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from aml_pipeline.graph.embedding import DIMENSIONS, Embedding


@dataclass(frozen=True, eq=False)
class Network:
    """Nodes are numbered by name and edges are sorted, so the order of the input leaves no trace."""

    names: list[str]
    """The nodes that deal with another node."""
    loners: list[str]
    """The nodes that deal only with themselves or with a null."""
    sources: np.ndarray
    targets: np.ndarray
    weights: np.ndarray

    @classmethod
    def of(cls, edges: pd.DataFrame) -> Self:
        """Sums repeated edges. Leaves out self-loops, which say nothing about a node's neighbours."""
        weights = edges["weight"].to_numpy(np.float64)
        if not (np.isfinite(weights) & (weights > 0)).all():
            raise ValueError("Every edge needs a finite weight above zero.")
        codes, names = pd.factorize(pd.concat([edges["source"], edges["target"]]).astype(object), sort=True)
        ends = codes.reshape(2, -1)
        is_link = (ends[0] != ends[1]) & (ends >= 0).all(axis=0)
        linked = np.bincount(ends[:, is_link].ravel(), minlength=len(names)) > 0
        sources, targets = (np.cumsum(linked) - 1)[ends[:, is_link]]
        # Also by weight, as a sum of floats depends on its order.
        order = np.lexsort((weights[is_link], targets, sources))
        _, firsts = np.unique((sources * len(names) + targets)[order], return_index=True)
        return cls(
            names=names[linked].tolist(),
            loners=names[~linked].tolist(),
            sources=sources[order][firsts],
            targets=targets[order][firsts],
            weights=np.add.reduceat(weights[is_link][order], firsts),
        )

    def embedding(self, vectors: np.ndarray) -> Embedding:
        """Names the vectors of the numbered nodes. Loners count as seen, and get zeros."""
        zeros = np.zeros((len(self.loners), DIMENSIONS), np.float32)
        return Embedding.of(self.names + self.loners, np.vstack([vectors, zeros]))
