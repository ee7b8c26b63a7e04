"""Settings for alert triage."""

from aml_pipeline.config.section import Section


class AlertSettings(Section):
    """Settings for alert triage."""
