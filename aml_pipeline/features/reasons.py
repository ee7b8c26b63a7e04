"""The groups of features that the reasons in the review queue speak of."""

from aml_pipeline.config.register import RegisterSettings
from aml_pipeline.features.families import active_families
from aml_pipeline.features.family import Topic

__all__ = ["Topic", "topics"]


def topics(register: RegisterSettings) -> list[Topic]:
    """Every feature of the register is in exactly one of them."""
    return [topic for family in active_families(register) for topic in family.topics(register)]
