"""A table of edges as the numbered graph that both engines walk."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from aml_pipeline.graph.embedding import DIMENSIONS, Embedding


def _merged(
    sources: np.ndarray, targets: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """One edge for each pair, sorted."""
    # Lightest first, as a sum of floats depends on its order.
    order = np.argsort(weights)
    pairs, pair_of_edge = np.unique((sources << 32 | targets)[order], return_inverse=True)
    return pairs >> 32, pairs & 0xFFFFFFFF, np.bincount(pair_of_edge, weights[order])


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
        links = _merged(sources, targets, weights[is_link])
        return cls(names[linked].tolist(), names[~linked].tolist(), *links)

    def with_backward_edges(self, backward_weight: float) -> Self:
        """Adds each edge reversed, at a part of its weight, or in full from a node that only receives."""
        is_dead_end = np.bincount(self.sources, minlength=len(self.names)) == 0
        backward = self.weights * np.where(is_dead_end[self.targets], 1, backward_weight)
        used = backward > 0
        sources, targets, weights = _merged(
            np.concatenate([self.sources, self.targets[used]]),
            np.concatenate([self.targets, self.sources[used]]),
            np.concatenate([self.weights, backward[used]]),
        )
        return replace(self, sources=sources, targets=targets, weights=weights)

    def embedding(self, vectors: np.ndarray) -> Embedding:
        """Names the vectors of the numbered nodes. Loners count as seen, and get zeros."""
        zeros = np.zeros((len(self.loners), DIMENSIONS), np.float32)
        return Embedding.of(self.names + self.loners, np.vstack([vectors, zeros]))
