"""All the features of a span of rows. It knows nothing of months or of the store."""

from aml_pipeline.config.register import RegisterSettings
from aml_pipeline.features.families import active_families
from aml_pipeline.months import Span
from aml_pipeline.store.engine import Connection
from aml_pipeline.store.sql import render


def features(connection: Connection, register: RegisterSettings, span: Span, seed: int = 0) -> str:
    """Makes a temporary table of `row_key` and every feature of the span's rows, and returns its name.

    The connection must have `transactions` and `labels`. Only the party graph reads the seed.
    """
    families = active_families(register)
    for family in families:
        family.prepare(connection, register, span, seed)
        connection.execute(
            f"create or replace temporary table features_{family.name} as {family.query(register, span)}"
        )
    names = {f"features_{family.name}": family.features(register) for family in families}
    connection.execute(
        f"create or replace temporary table features as {render('register/features/joined', tables=names)}"
    )
    for name in names:
        connection.execute(f"drop table {name}")
    return "features"
