"""Settings for the feature families."""

from pydantic import Field

from aml_pipeline.config.section import Section


class FeatureSettings(Section):
    """What the models are told about a row."""

    drop: tuple[str, ...] = ()
    """Raw inputs to leave out: your own columns, or report fields such as `hour` and `delay_hours`."""
    reporting_threshold: float | None = Field(None, gt=0, lt=1e14)
    """The amount from which an operation must be reported. Amounts up to 10% under it are counted."""
    party_graph: bool = False
    """Adds Node2Vec over the parties: how alike the two ends of a row were before its month."""
