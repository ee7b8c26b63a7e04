"""Small registers on disk, and what a home has made of them."""

from aml_pipeline.extracts.ledger import Ledger
from aml_pipeline.store.engine import connect, scan
from aml_pipeline_tests.homes import make_home

HEADER = "id,when,amount,from,to,flag"
COLUMNS = {
    "id": "id",
    "occurred_at": "when",
    "amount": "amount",
    "sender": "from",
    "recipient": "to",
    "label": "flag",
}


def register_home(folder, columns=None, files=None, **register):
    return make_home(
        folder,
        compute={"threads": 1},
        files=files or {},
        register={"first_month": "2025-01", "columns": COLUMNS | (columns or {}), **register},
    )


def deliver(home, name, *rows, header=HEADER, inbox="inbox"):
    path = home.root / inbox / name
    path.parent.mkdir(exist_ok=True)
    path.write_text("\n".join([header, *rows]) + "\n", encoding="utf-8")
    return path


def select(home, columns, paths):
    with connect(home) as connection:
        return connection.execute(f"select {columns} from {scan(paths)} order by all").fetchall()


def stored(home, columns="id, amount::double, label"):
    return select(home, columns, [month.path for month in Ledger.load(home).months.values()])


def digests(home):
    return {month: found.digest for month, found in Ledger.load(home).months.items()}


def counts(home):
    """For each accepted file: read, accepted, duplicates and rejected."""
    entries = [entry for entry in Ledger.load(home).files if entry.status == "accepted"]
    return {e.name: (e.read, e.accepted, e.duplicates, e.rejected) for e in entries}


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
