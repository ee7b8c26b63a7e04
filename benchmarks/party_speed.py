"""Times the three party families against Snap ML's Graph Feature Preprocessor, each from Parquet to a table.

Tide is read from the folder of outside data. Without one, only the rows with a hub are timed.
"""

import argparse
import shutil
from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from measuring import ROOT, Figure, report, speed_up, timed, with_months
from registers import empty_folder, months_of, taken_in
from snapml_peer import SENDER_PAYMENTS, Tuning, graph_features

from aml_pipeline.features.families import active_families
from aml_pipeline.months import Span

BATCH_SIZES = (128, 2_048)
HUB_ROWS = 100_000


def rows_with_a_hub() -> pd.DataFrame:
    """A year in Tide's columns, in which one cash account is an end of half the rows."""
    random = np.random.default_rng(0)
    ends = random.integers(1, HUB_ROWS // 20, (2, HUB_ROWS))
    ends[random.integers(2, size=HUB_ROWS), np.arange(HUB_ROWS)] *= random.random(HUB_ROWS) < 0.5
    seconds = np.sort(random.choice(365 * 86_400, HUB_ROWS, replace=False))
    kinds = {name: random.choice(list("ABCD"), HUB_ROWS) for name in ("currency", "transaction_type")}
    places = {f"{end}_{place}": "X" for end in ("sender", "recipient") for place in ("bank", "country")}
    return pd.DataFrame(
        {
            "transaction_id": np.arange(HUB_ROWS),
            "occurred_at": pd.Timestamp("2025-01-01") + pd.to_timedelta(seconds, "s"),
            "amount": random.lognormal(5, 1, HUB_ROWS).round(2),
            "sender": np.char.add("party", ends[0].astype(str)),
            "recipient": np.char.add("party", ends[1].astype(str)),
            "is_laundering": 0,
        }
        | kinds
        | places
    )


def peers_excess(rows: pd.DataFrame, last: int, batch_rows: int) -> int:
    """It drops old payments only after a batch, and has not seen the rest of the batch's last instant."""
    before, now = rows["occurred_at"].iloc[[last - batch_rows, last]]
    window = pd.Timedelta(days=30)
    kept_from, opens, closes = rows["occurred_at"].searchsorted([before - window, now - window, now], "right")
    senders, sender = rows["sender"].iloc, rows["sender"].iloc[last]
    return (senders[kept_from:opens] == sender).sum() - (senders[last + 1 : closes] == sender).sum()


def compare(name: str, given: pd.DataFrame) -> Figure:
    root = empty_folder("party")
    given.to_parquet(root / "inbox" / "rows.parquet")
    shutil.copy(ROOT / "examples" / "tide.toml", root / "aml.toml")
    home, connection, year = taken_in(root)
    register = home.register

    def ours(span: Span) -> None:
        for family in (family for family in active_families(register) if family.measures):
            family.prepare(connection, register, span, 0)
            connection.execute(f"create or replace table {family.name} as {family.query(register, span)}")

    def theirs(batch_rows: int, threads: int) -> tuple[pd.DataFrame, np.ndarray, int]:
        columns = "row_key, occurred_at, sender, recipient, cast(amount as double) as amount"
        rows = connection.sql(f"select {columns} from transactions").df()
        return rows, graph_features(rows, Tuning(1, batch_rows), threads), batch_rows

    ours(Span(year.start, year.start + pd.Timedelta(days=7)))  # loads the compiled code
    _, by_month = timed(lambda: [ours(month) for month in months_of(year)])
    _, seconds = timed(lambda: ours(year))
    # The peer gets its best batch size, and its best number of threads: they can cost more than they gain.
    ways = product(BATCH_SIZES, {1, home.settings.compute.threads})
    runs = (timed(partial(theirs, *way)) for way in ways)
    (rows, features, batch_rows), peer_seconds = min(runs, key=lambda run: run[1])

    # The two sets of features differ. Both count a sender's payments of 30 days, and at the end of a batch
    # the peer has seen no later row.
    history = connection.table("party_history").df().set_index("row_key").loc[rows["row_key"]]
    for last in range(2 * batch_rows - 1, len(rows), batch_rows):
        expected = history["sender_count_30d"].iloc[last] + peers_excess(rows, last, batch_rows)
        assert features[last, SENDER_PAYMENTS] == expected, (last, features[last, SENDER_PAYMENTS], expected)
    shutil.rmtree(root)
    work = f"Party history, flows and chains: {name}, {len(rows):,} rows"
    peer = f"Snap ML at {len(rows) / peer_seconds:,.0f} rows/s"
    return with_months(speed_up(work, seconds, peer, peer_seconds, 2), by_month, peer_seconds)


def figures(data: Path | None) -> Iterator[Figure]:
    if data:
        yield compare("Tide", pd.read_parquet(data / "tide.parquet"))
    yield compare("a hub in half the rows", rows_with_a_hub())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", help="the folder with tide.parquet")
    report(figures(parser.parse_args().data))
