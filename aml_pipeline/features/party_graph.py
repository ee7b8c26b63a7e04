"""Node2Vec over the parties. Its axes differ from month to month, so only angles become features."""

from datetime import timedelta
from typing import TYPE_CHECKING

from aml_pipeline.config.register import RegisterSettings
from aml_pipeline.features.family import Family, Topic
from aml_pipeline.features.inputs import PARTIES
from aml_pipeline.months import Span, month_of, months_between, start_of
from aml_pipeline.store.sql import render

if TYPE_CHECKING:
    from aml_pipeline.store.engine import Connection

_TOPIC = Topic(
    "party_graph",
    {
        "party_cosine": "Cosine of the two ends' vectors in the graph of the 149 days before the month.",
        "sender_in_graph": "1 if the sender is in that graph.",
        "recipient_in_graph": "1 if the recipient is in that graph.",
    },
    (
        "the two ends' closeness in the network of earlier months is {party_cosine:number}, of 1 at most",
        "{sender_in_graph:no}sender is not in the network of earlier months",
        "{recipient_in_graph:no}recipient is not in the network of earlier months",
        "one end of the payment is not identified",
    ),
)


def _embed_parties(connection: "Connection", register: RegisterSettings, span: Span, seed: int) -> None:
    """Registers `party_vectors`: each party's vector, for each month that the span touches."""
    import pyarrow as pa

    from aml_pipeline.graph.node2vec import embed

    tables = []
    for month in months_between(
        month_of(span.start), month_of(max(span.start, span.end - timedelta.resolution))
    ):
        edges = connection.sql(render("register/features/party_edges", month_start=start_of(month))).df()
        parties = sorted({*edges["source"], *edges["target"]})
        vectors, _ = embed(edges, register.graph, seed).lookup(parties)
        # All vectors share one strong direction, which would make every cosine nearly 1.
        vectors -= vectors.sum(axis=0) / max(len(parties), 1)
        columns = {
            "month_start": pa.repeat(start_of(month), len(parties)),
            "party": pa.array(parties, pa.string()),
            "vector": pa.array(list(vectors), pa.list_(pa.float32())),
        }
        tables.append(pa.table(columns))
    connection.register("party_vectors", pa.concat_tables(tables))


FAMILY = Family(
    name="party_graph",
    description="How close the two ends were in the graph of parties before the row's month.",
    lookback_days=180,
    roles=PARTIES,
    topics=lambda register: [_TOPIC],
    settings=lambda register: {"walks": register.graph.model_dump(mode="json", exclude={"engine", "python"})},
    make_tables=_embed_parties,
    helper_queries=("party_edges",),
)
