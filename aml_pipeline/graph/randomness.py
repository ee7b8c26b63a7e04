"""Random numbers for compiled loops: the n-th number of a stream is a hash of n, so no state is shared."""

import numpy as np
from numba import njit


@njit(cache=True)
def uniform(position: int) -> float:
    """A number in [0, 1), by the SplitMix64 mixing function."""
    bits = np.uint64(position) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float(np.int64(bits >> np.uint64(11))) * 2.0**-53


def new_stream(random: np.random.Generator) -> int:
    """A position to count on from."""
    return int(random.integers(2**62))
