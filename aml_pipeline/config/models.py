"""Settings for the model families and their blend."""

from aml_pipeline.config.section import Section


class ModelSettings(Section):
    """Settings for the model families and their blend."""
