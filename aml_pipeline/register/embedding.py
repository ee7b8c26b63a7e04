"""Builds the interbank graph of a month's model, and the banks' Node2Vec vectors."""

from datetime import datetime, timedelta

import pandas as pd

from aml_pipeline.graph.embedding import Embedding
from aml_pipeline.home import Home
from aml_pipeline.months import Span
from aml_pipeline.planning.task import Orchestration, Result, Task
from aml_pipeline.store.sql import render

GRAPH_DAYS = 365


def graph_span(end: datetime) -> Span:
    return Span(end - timedelta(days=GRAPH_DAYS), end)


def interbank_graph(task: Task) -> Result:
    # The graph ends where validation begins, so validation meets unseen banks as scoring will.
    # Without labels there is no model to protect, and the graph takes in its own month too.
    end = datetime.fromisoformat(task.facts("training_set").get("validation_start", str(task.span.end)))
    span = graph_span(end)
    task.bind("transactions")
    return Result(render("register/interbank_graph", span=span), {"from": span.start, "before": span.end})


def embed_banks(edges: pd.DataFrame, home: Home, orchestration: Orchestration) -> Embedding:
    """By the engine that the settings choose."""
    from aml_pipeline.graph.node2vec import embed

    seed, elsewhere = home.settings.compute.seed, orchestration.embed_elsewhere
    return elsewhere(edges, seed) if elsewhere else embed(edges, home.register.graph, seed)


def bank_embeddings(task: Task) -> Result:
    task.bind("interbank_graph")
    edges = task.frame("select source, target, weight from interbank_graph")
    settings, embedding = task.register.graph, embed_banks(edges, task.home, task.orchestration)
    task.connection.register("vectors", embedding.to_frame())
    return Result(
        "select * from vectors", {"engine": settings.engine, "banks": len(embedding), "edges": len(edges)}
    )


def stored_embedding(task: Task) -> Embedding | None:
    """The month's vectors; None where the register has no banks."""
    if not task.paths("bank_embeddings"):
        return None
    task.bind("bank_embeddings")
    return Embedding.from_frame(task.frame("from bank_embeddings"))
