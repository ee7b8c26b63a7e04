"""Node2Vec's second-order random walks, in memory that grows with the edges alone."""

import numpy as np
from numba import njit

from aml_pipeline.graph.network import Network
from aml_pipeline.graph.randomness import new_stream, uniform


class Walker:
    """Follows edges by weight, in a network where one leaves every node."""

    def __init__(self, network: Network, p: float, q: float) -> None:
        nodes, sources, weights = len(network.names), network.sources, network.weights
        self._targets = network.targets.astype(np.int32)
        self._offsets = np.searchsorted(sources, np.arange(nodes + 1))
        self._biases = np.array([1 / p, 1, 1 / q])

        # The edges of node n divide [n, n + 1) by weight; each ends at its bound.
        firsts, degrees = self._offsets[:-1], np.diff(self._offsets)
        self._shares = weights / np.bincount(sources, weights)[sources]
        running = np.cumsum(self._shares)
        self._bounds = sources + np.minimum(running - (running - self._shares)[firsts][sources], 1)
        self._bounds[firsts + degrees - 1] = np.arange(1, nodes + 1)
        # Where the search starts for each equal slice of that range: a draw at a hub costs what any does.
        slices = sources + (np.arange(len(sources)) - firsts[sources]) / degrees[sources]
        self._guide = np.searchsorted(self._bounds, slices, side="right")

    def walk(self, starts: np.ndarray, length: int, random: np.random.Generator) -> np.ndarray:
        """One row of nodes for each start."""
        walks = np.empty((len(starts), length), np.int32)
        walks[:, 0] = starts
        edges = (self._offsets, self._targets, self._shares, self._bounds, self._guide)
        _extend(walks, *edges, self._biases, self._biases.max(), np.ptp(self._biases) > 0, new_stream(random))
        return walks


@njit(cache=True)
def _distance(offsets: np.ndarray, targets: np.ndarray, previous: int, candidate: int) -> int:
    """0 for a step back, 1 for a node that the previous one has an edge to, else 2."""
    if candidate == previous:
        return 0
    low, high = offsets[previous], offsets[previous + 1] - 1
    while low < high:
        middle = (low + high) // 2
        if targets[middle] < candidate:
            low = middle + 1
        else:
            high = middle
    return 1 if targets[low] == candidate else 2


@njit(cache=True, error_model="numpy")
def _extend(
    walks: np.ndarray,
    offsets: np.ndarray,
    targets: np.ndarray,
    shares: np.ndarray,
    bounds: np.ndarray,
    guide: np.ndarray,
    biases: np.ndarray,
    largest_bias: float,
    is_biased: bool,
    stream: int,
) -> None:
    # All walks take a step together, so that the processor overlaps their waits for memory.
    for step in range(1, walks.shape[1]):
        for row in range(walks.shape[0]):
            node = walks[row, step - 1]
            previous = walks[row, step - 2]
            first, end = offsets[node], offsets[node + 1]
            # Draw by weight and accept by bias, for as many tries as a look at every edge would cost.
            for _ in range(end - first):
                stream += 2
                draw = uniform(stream)
                edge = guide[first + int(draw * (end - first))]
                while edge < end - 1 and bounds[edge] <= node + draw:
                    edge += 1
                if step == 1 or not is_biased:
                    break
                bias = biases[_distance(offsets, targets, previous, targets[edge])]
                if uniform(stream + 1) * largest_bias < bias:
                    break
            else:
                # Each edge replaces the choice by its part of the total so far: the same distribution.
                total = 0.0
                for other in range(first, end):
                    weight = shares[other] * biases[_distance(offsets, targets, previous, targets[other])]
                    total += weight
                    stream += 2
                    if uniform(stream) * total < weight:
                        edge = other
            walks[row, step] = targets[edge]
