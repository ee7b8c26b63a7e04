"""Settings for Node2Vec."""

from aml_pipeline.config.section import Section


class GraphSettings(Section):
    """Settings for Node2Vec."""
