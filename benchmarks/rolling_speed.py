"""Times the 60 rolling aggregates of a synthetic year against pandas, each from Parquet to a table."""

import argparse
import shutil
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from measuring import Figure, report, speed_up, timed, with_months
from registers import months_of, synthetic_home, taken_in

from aml_pipeline.features.rolling_aggregates import FAMILY, GROUPS
from aml_pipeline.home import Home
from aml_pipeline.months import Span
from aml_pipeline.synthetic.register_world import PAPER_ROWS


def with_pandas(home: Home) -> pd.DataFrame:
    roles = sorted({role for group in GROUPS.values() for role in group.roles})
    columns = ["amount", "row_key", "reported_at", *roles]
    table = pq.read_table(home.store / "transactions", columns=columns, read_dictionary=roles)
    rows = table.set_column(0, "amount", table["amount"].cast(pa.float64())).to_pandas()
    features = {"row_key": rows["row_key"]}
    for name, group in GROUPS.items():
        member = rows.groupby(list(group.roles), observed=True).ngroup().dropna().sort_values(kind="stable")
        part = rows.loc[member.index, ["reported_at", "amount"]]
        # A row sees all of its instant, where `rolling` stops at the row. So each takes its instant's last.
        ends = np.flatnonzero(np.append((np.diff(member) != 0) | (np.diff(part["reported_at"]) != 0), True))
        last = pd.Series(ends[ends.searchsorted(np.arange(len(part)))], part.index).reindex(rows.index)
        amounts = part.set_index("reported_at")["amount"].groupby(member.to_numpy())
        taken = last.fillna(-1).to_numpy(int)
        for days in (1, 7, 30):
            window = amounts.rolling(f"{days}D")
            found = {
                statistic: getattr(window, statistic)().to_numpy() for statistic in ("count", "sum", "max")
            }
            found["mean"] = found["sum"] / found["count"]
            features |= {
                f"{name}_{s}_{days}d": np.append(values, np.nan)[taken] for s, values in found.items()
            }
    return pd.DataFrame(features)


def compare(rows: int) -> Figure:
    home, connection, year = taken_in(synthetic_home("rolling", rows))

    def with_sql(span: Span) -> None:
        connection.execute(f"create or replace table ours as {FAMILY.query(home.register, span)}")

    _, by_month = timed(lambda: [with_sql(month) for month in months_of(year)])
    _, seconds = timed(partial(with_sql, year))
    theirs, peer_seconds = timed(partial(with_pandas, home))
    ours = connection.table("ours").df().set_index("row_key").loc[theirs.pop("row_key")]
    assert set(ours) == set(theirs) and ours.shape == (rows, 60)
    for name in ours:
        np.testing.assert_allclose(ours[name], theirs[name], 1e-5, err_msg=name)
    shutil.rmtree(home.root)
    figure = speed_up(f"The 60 rolling aggregates, {rows:,} rows", seconds, "pandas", peer_seconds, 3)
    return with_months(figure, by_month, peer_seconds)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[PAPER_ROWS, 2_000_000])
    report(map(compare, parser.parse_args().rows))
