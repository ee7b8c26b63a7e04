"""Reading a file of outcomes: `id`, `label` and `decided_at`, or a filled-in review workbook."""

from dataclasses import replace

from aml_pipeline.config.extracts import OutcomeSettings, RegisterColumns
from aml_pipeline.extracts.fields import Field


def outcome_fields(settings: OutcomeSettings, columns: RegisterColumns) -> list[Field]:
    ids = ("id", columns.id) if columns.id else ("id",)
    fields = [
        Field("id", ids, "identifier", empty="reject", digits=columns.digits.get("id")),
        # A row of the workbook that nobody has reviewed is no outcome.
        Field(
            "label",
            ("verdict", "label"),
            "label",
            empty="skip",
            positive=settings.positive,
            negative=settings.negative,
        ),
        Field("decided_at", "decided_at", "time", empty="reject"),
    ]
    remedy = "An outcomes file has the columns id, label (or verdict) and decided_at."
    return [replace(field, section="[register.outcomes]", remedy=remedy) for field in fields]
