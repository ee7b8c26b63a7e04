"""Skip-gram with negative sampling, on one thread so that a seed fixes every bit.

The objective and constants are word2vec's. The one departure is in the sampling: word2vec draws five
negatives for each pair in a window, and this draws a few for the whole window and weights them to
the same expected gradient.
"""

import numpy as np
from numba import njit

from aml_pipeline.graph.embedding import DIMENSIONS
from aml_pipeline.graph.randomness import new_stream, uniform

NEGATIVES_PER_PAIR = 5
NEGATIVES_PER_WINDOW = 8
FIRST_RATE = 0.025
LAST_RATE = 0.0001
HUB_SHARE = 0.001
"""Nodes that fill more of the walks than about this are skipped at random."""

_LOGIT_LIMIT = 8
_STEPS_PER_LOGIT = 64
_LOGITS = np.linspace(-_LOGIT_LIMIT, _LOGIT_LIMIT, 2 * _LOGIT_LIMIT * _STEPS_PER_LOGIT + 1)
_SIGMOID = (1 / (1 + np.exp(-_LOGITS))).astype(np.float32)


class SkipGram:
    def __init__(self, visits: np.ndarray, window: int, random: np.random.Generator) -> None:
        """`visits` counts each node in a sample of walks."""
        self.vectors = (random.random((len(visits), DIMENSIONS), np.float32) * 2 - 1) / DIMENSIONS
        self._contexts = np.zeros_like(self.vectors)
        self._window = window
        self._random = random
        rarity = HUB_SHARE * visits.sum() / visits
        self._keep = np.sqrt(rarity) + rarity
        noise = visits**0.75
        copies = np.rint(noise * (8 / noise.mean())).clip(min=1).astype(np.int64)
        self._noise = np.repeat(np.arange(len(visits), dtype=np.uint32), copies)

    def learn(self, walks: np.ndarray, done_before: float, done_after: float) -> None:
        """The learning rate falls with the share of all walks that is done."""
        rates = np.interp(np.linspace(done_before, done_after, len(walks)), [0, 1], [FIRST_RATE, LAST_RATE])
        _descend(
            self.vectors,
            self._contexts,
            walks,
            rates,
            self._keep,
            self._noise,
            self._window,
            new_stream(self._random),
            # Working space: allocating it in compiled code would lengthen the compile.
            np.empty(walks.shape[1], np.uint32),
            np.empty(2 * self._window + NEGATIVES_PER_WINDOW, np.uint32),
            np.empty(2 * self._window + NEGATIVES_PER_WINDOW, np.float32),
            np.empty(DIMENSIONS, np.float32),
        )


@njit(cache=True, fastmath=True, error_model="numpy")
def _descend(
    vectors: np.ndarray,
    contexts: np.ndarray,
    walks: np.ndarray,
    rates: np.ndarray,
    keep: np.ndarray,
    noise: np.ndarray,
    window: int,
    stream: int,
    kept: np.ndarray,
    others: np.ndarray,
    steps: np.ndarray,
    before: np.ndarray,
) -> None:
    for row in range(len(walks)):
        length = 0
        for column in range(walks.shape[1]):
            stream += 1
            kept[length] = walks[row, column]
            length += uniform(stream) < keep[walks[row, column]]
        for centre in range(length):
            stream += 1
            reach = 1 + int(uniform(stream) * window)
            # `others` lists the nodes of the window, then the negatives.
            pairs = 0
            for place in range(max(0, centre - reach), min(length, centre + reach + 1)):
                others[pairs] = kept[place]
                pairs += place != centre
            count = pairs + NEGATIVES_PER_WINDOW
            for slot in range(pairs, count):
                stream += 1
                others[slot] = noise[int(uniform(stream) * len(noise))]
            node = kept[centre]
            rate = np.float32(rates[row])
            push = np.float32(rate * pairs * NEGATIVES_PER_PAIR / NEGATIVES_PER_WINDOW)
            for slot in range(count):
                other = others[slot]
                logit = np.float32(0)
                for d in range(DIMENSIONS):
                    logit += vectors[node, d] * contexts[other, d]
                chance = _SIGMOID[
                    int(
                        (min(max(float(logit), -_LOGIT_LIMIT), _LOGIT_LIMIT) + _LOGIT_LIMIT)
                        * _STEPS_PER_LOGIT
                    )
                ]
                steps[slot] = rate - rate * chance if slot < pairs else -push * chance
            for d in range(DIMENSIONS):
                before[d] = vectors[node, d]
            for slot in range(count):
                other = others[slot]
                step = steps[slot]
                for d in range(DIMENSIONS):
                    context = contexts[other, d]
                    vectors[node, d] += step * context
                    contexts[other, d] = context + step * before[d]
