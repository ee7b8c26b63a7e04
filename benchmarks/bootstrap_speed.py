"""Times 1,000 resamples of PR-AUC against a scikit-learn loop, on as many rows as the paper's test set."""

import numpy as np
from measuring import Figure, report, speed_up, timed
from sklearn.metrics import average_precision_score

from aml_pipeline.evaluation.bootstrap import interval

ROWS, POSITIVES, RESAMPLES = 26_353, 60, 1_000


def with_sklearn(label: np.ndarray, score: np.ndarray, party: np.ndarray) -> np.ndarray:
    random, parties = np.random.default_rng(1), party.max() + 1
    draws = []
    for _ in range(RESAMPLES):
        weight = np.bincount(random.integers(parties, size=parties), minlength=parties)[party]
        drawn = weight > 0
        draws.append(average_precision_score(label[drawn], score[drawn], sample_weight=weight[drawn]))
    return np.percentile(draws, [2.5, 97.5])


def compare(by_party: bool) -> Figure:
    random = np.random.default_rng(0)
    label = np.arange(ROWS) < POSITIVES
    score = random.normal(3.0 * label)
    party = (
        np.unique(random.integers(ROWS // 5, size=ROWS), return_inverse=True)[1]
        if by_party
        else np.arange(ROWS)
    )
    ours, seconds = timed(
        lambda: interval(label, score, groups=party if by_party else None, resamples=RESAMPLES)
    )
    theirs, peer_seconds = timed(lambda: with_sklearn(label, score, party))
    # The draws differ, so the ends agree only as two bootstraps do.
    np.testing.assert_allclose([ours.low, ours.high], theirs, atol=0.025)
    work = f"{RESAMPLES:,} bootstrap resamples of PR-AUC, of {'parties' if by_party else 'rows'}"
    return speed_up(work, seconds, "a scikit-learn loop", peer_seconds, 10)


if __name__ == "__main__":
    report(map(compare, (False, True)))
