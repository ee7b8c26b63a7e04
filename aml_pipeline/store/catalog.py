"""`catalog.duckdb`: views over the store, for people. It is replaced by rename, so readers never block."""

from pathlib import Path

import duckdb

from aml_pipeline.home import FORMAT_VERSION, Home
from aml_pipeline.pipelines import all_steps
from aml_pipeline.planning.inventory import REGISTER_EXTRACTS, Inventory
from aml_pipeline.register.issued import batches
from aml_pipeline.store.access import set_access
from aml_pipeline.store.engine import engine_config, scan
from aml_pipeline.store.files import replacing, write_text
from aml_pipeline.store.locks import lock
from aml_pipeline.store.partitions import digest, partition_path
from aml_pipeline.store.sql import ident, literal


def refresh_catalog(home: Home) -> None:
    """Cheap when nothing has changed. It also follows a home that was moved."""
    with lock(home, "catalog"), lock(home, REGISTER_EXTRACTS, shared=True):
        inventory = Inventory(home)
        steps = all_steps(home)
        files = {step.name: list(inventory.filled(step.name).values()) for step in steps}
        if inventory.ledger.generation:
            files |= {"rejected_rows": [_link_rejected_rows(inventory)], "issued_scores": batches(home)}
        views = {name: f"select * from {scan(paths)}" for name, paths in files.items() if paths}
        # A view over no files is an error, so a table without rows gets one over nothing.
        for step in steps:
            nulls = ", ".join(f"null as {ident(column)}" for column in step.columns)
            views.setdefault(step.name, f"select {nulls} where false")
        signature, stamp = digest(views, [list(step.columns) for step in steps]), home.scratch / "catalog"
        if not (home.catalog.exists() and stamp.exists() and stamp.read_text() == signature):
            stamp.unlink(missing_ok=True)
            write_text(home.format_file, f"{FORMAT_VERSION}\n")
            _write(home, views)
            write_text(stamp, signature)
        set_access(home, [home.catalog, *(path for paths in files.values() for path in paths)])


def _link_rejected_rows(inventory: Inventory) -> Path:
    """Each intake renames its file, which would break the view in a catalog that an analyst holds open."""
    newest, link = inventory.ledger.rejected_path, partition_path(inventory.home, "rejected_rows")
    if not (link.exists() and link.samefile(newest)):
        with replacing(link) as draft:
            draft.hardlink_to(newest)
    return link


def _write(home: Home, views: dict[str, str]) -> None:
    with replacing(home.catalog) as draft, duckdb.connect(config=engine_config(home)) as connection:
        # The oldest storage format, so that any DuckDB client opens it.
        connection.execute(f"attach {literal(draft)} as catalog (type duckdb, storage_version 'v1.0.0')")
        connection.execute("begin")
        for name, query in views.items():
            connection.execute(f"create view catalog.{ident(name)} as {query}")
        connection.execute("commit; detach catalog")
