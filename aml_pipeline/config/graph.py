"""Settings for Node2Vec."""

from typing import Literal

from pydantic import Field

from aml_pipeline.config.section import Section


class GraphSettings(Section):
    """Node2Vec on the interbank graph."""

    engine: Literal["native", "stellargraph"] = "native"
    """`stellargraph` runs its walks and gensim in the interpreter that `python` names."""
    python: str | None = None
    """For `stellargraph`: the Python 3.8 that `make stellargraph` builds."""
    walk_length: int = Field(30, ge=2, le=1000)
    """Banks in each walk."""
    walks_per_node: int = Field(10, ge=1, le=1000)
    """Walks that start at each bank."""
    window: int = Field(10, ge=1, le=100)
    """Banks up to this many steps apart in a walk are drawn together."""
    backward_weight: float = Field(0.5, ge=0, le=1)
    """Native engine: what an edge weighs against its direction. At 0, walks turn back at dead ends only."""
    p: float = Field(1.0, ge=0.01, le=100)
    """The return parameter: above 1, a walk avoids stepping straight back."""
    q: float = Field(1.0, ge=0.01, le=100)
    """The in-out parameter: above 1 a walk stays close, below 1 it moves outwards."""
