"""Settings for the feature families."""

from aml_pipeline.config.section import Section


class FeatureSettings(Section):
    """Settings for the feature families."""
