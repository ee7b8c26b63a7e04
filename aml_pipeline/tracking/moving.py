"""Takes a home's MLflow history along when the home moves to a server with a database of its own."""

import sqlalchemy as sa
from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

from aml_pipeline.errors import Refusal
from aml_pipeline.home import Home
from aml_pipeline.store.files import write_text
from aml_pipeline.store.locks import lock
from aml_pipeline.tracking import location

_WHAT_IT_HOLDS = (
    "select name from experiments",
    "select run_uuid from runs",
    "select name from registered_models",
)


def move_into(home: Home, database: str) -> None:
    """Prepares the database, and the first time copies the home's own into it. That one stays as it is."""
    engine = SqlAlchemyStore(database, location.SERVED_ARTIFACTS).engine
    # No lock after the move: a step holds it while it waits for this very server to come back.
    if not location.moved_note(home).exists():
        with lock(home, "mlflow"):
            with sa.create_engine(location.open_database(home)).connect() as own, engine.begin() as target:
                _copy(own, target, location.artifact_root(home))
            write_text(location.moved_note(home), "This home's runs and models are on an MLflow server.\n")
    engine.dispose()


def _copy(source: sa.Connection, target: sa.Connection, artifact_root: str) -> None:
    stored, tables = sa.MetaData(), sa.MetaData()
    stored.reflect(source)
    tables.reflect(target)
    for names in _WHAT_IT_HOLDS:
        # Not simply empty: a kill may have come between the copy and its note.
        if set(target.scalars(sa.text(names))) - set(source.scalars(sa.text(names))):
            raise Refusal("The MLflow database already holds other work. Give this home an empty one.")
    copied = [table for table in tables.sorted_tables if table.name in stored.tables]
    for table in reversed(copied):
        target.execute(table.delete())
    for table in copied:
        rows = [row._asdict() for row in source.execute(stored.tables[table.name].select())]
        for column in (column for name, column in location.STORED_LOCATIONS if name == table.name):
            for row in filter(lambda row: row[column], rows):
                row[column] = row[column].replace(f"{artifact_root}/", location.SERVED_ARTIFACTS, 1)
        if rows:
            target.execute(table.insert(), rows)
        if (counter := table.autoincrement_column) is not None:
            sequence = sa.func.pg_get_serial_sequence(table.name, counter.name)
            target.execute(sa.select(sa.func.setval(sequence, sa.func.greatest(sa.func.max(counter), 1))))
