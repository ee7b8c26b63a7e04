"""The graphs and the two quality measures that the Node2Vec benchmarks share."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from aml_pipeline.graph.embedding import Embedding

MAX_EXAMPLES = 10_000
ENDS = ["source", "target"]


@dataclass(frozen=True)
class Graph:
    edges: pd.DataFrame
    communities: pd.Series
    """By node name, for the nodes whose community is to be told."""


def planted(nodes: int, seed: int = 0) -> Graph:
    """20 communities with hubs. A node sends along 6 edges on average, 70% of them inside its community."""
    random = np.random.default_rng(seed)
    groups, count = 20, 6 * nodes

    def heavy_tailed() -> np.ndarray:
        return (nodes * random.random(count) ** 2).astype(int)

    sources, targets = random.integers(nodes, size=count), heavy_tailed()
    inside = targets - targets % groups + sources % groups
    targets = np.where((random.random(count) < 0.7) & (inside < nodes), inside, targets)
    names = np.arange(nodes).astype(str)
    edges = pd.DataFrame({"source": names[sources], "target": names[targets]})
    return Graph(
        _summed(edges.assign(weight=random.geometric(0.4, count))),
        pd.Series(np.arange(nodes) % groups, names),
    )


def icij(folder: Path) -> Graph:
    """The FinCEN Files' interbank flows. The communities are the countries with 20 banks or more."""
    flows = pd.read_csv(folder / "icij-transactions.csv")
    edges = pd.DataFrame(
        {
            "source": flows["originator_bank_id"],
            "target": flows["beneficiary_bank_id"],
            "weight": flows["number_transactions"].fillna(1),
        }
    )
    ends = [flows.set_index(f"{end}_bank_id")[f"{end}_iso"] for end in ("originator", "beneficiary")]
    countries = pd.concat(ends).groupby(level=0).first()
    return Graph(_summed(edges), countries[countries.map(countries.value_counts()) >= 20])


def _summed(edges: pd.DataFrame) -> pd.DataFrame:
    return edges[edges["source"] != edges["target"]].groupby(["source", "target"], as_index=False).sum()


def _cross_validated(features: np.ndarray, classes: np.ndarray, scoring: str) -> float:
    classifier = make_pipeline(StandardScaler(), LogisticRegression(max_iter=2000))
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    return float(cross_val_score(classifier, features, classes, cv=folds, scoring=scoring).mean())


def community_accuracy(graph: Graph, embedding: Embedding) -> float:
    communities = graph.communities.sample(frac=1, random_state=0).head(MAX_EXAMPLES)
    return _cross_validated(embedding.lookup(communities.index)[0], communities.to_numpy(), "accuracy")


def link_aucs(graph: Graph, embed: Callable[[pd.DataFrame], Embedding], seed: int) -> tuple[float, float]:
    """Embeds 80% of the edges, and tells the others from absent ones by the product of two vectors.

    For the first figure an absent edge joins two random nodes, as is usual. For the second it joins the
    sender of one held-out edge to the recipient of another, so that size does not tell them apart.
    """
    random = np.random.default_rng(seed)
    is_held = random.random(len(graph.edges)) < 0.2
    embedding = embed(graph.edges[~is_held])
    nodes = pd.unique(graph.edges.loc[~is_held, ENDS].stack())
    held = graph.edges.loc[is_held, ENDS]
    held = held[held.isin(set(nodes)).all(axis=1)].sample(frac=1, random_state=random).head(MAX_EXAMPLES)

    def auc_against(pairs: pd.DataFrame) -> float:
        is_edge = pd.MultiIndex.from_frame(pairs).isin(pd.MultiIndex.from_frame(graph.edges[ENDS]))
        pairs = pd.concat([held, pairs[~is_edge & (pairs["source"] != pairs["target"])].drop_duplicates()])
        products = embedding.lookup(pairs["source"])[0] * embedding.lookup(pairs["target"])[0]
        return _cross_validated(products, np.arange(len(pairs)) < len(held), "roc_auc")

    anywhere = pd.DataFrame(random.choice(nodes, (3 * len(held), 2)), columns=ENDS)
    rewired = pd.concat([held.assign(target=random.permutation(held["target"])) for _ in range(3)])
    return auc_against(anywhere), auc_against(rewired)
