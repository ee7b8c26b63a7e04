"""Detection on three outside simulators, with the settings in examples/, beside the peer.

The homes are kept in --work, so a run that is repeated or interrupted does only what is left.
"""

import argparse
import shutil
import sys
from contextlib import redirect_stdout
from pathlib import Path

import duckdb
import pandas as pd
from snapml_peer import Tuning, peer_matrix, walk_forward

from aml_pipeline.assets.launch import launcher
from aml_pipeline.evaluation.bootstrap import Bootstrap
from aml_pipeline.evaluation.metrics import pr_auc
from aml_pipeline.extracts.ingest import take_in
from aml_pipeline.home import Home
from aml_pipeline.planning.planner import Planner
from aml_pipeline.register.steps import register_steps
from aml_pipeline.store.catalog import refresh_catalog

ROOT = Path(__file__).absolute().parent.parent
TUNINGS = {"amlgentex": Tuning(14, None), "tide": Tuning(1, 128), "handbook": Tuning(1, 128)}
ROWS = """
    select transactions.* replace (cast(amount as double) as amount), strftime(occurred_at, '%Y-%m') as month,
        columns('^score(_(catboost|lightgbm|tabnet|ft_transformer|isolation_forest))?$')
    from transactions left join scores using (row_key)
    order by occurred_at, row_key
"""


def run_home(name: str, delay_days: int, data: Path, work: Path) -> Home:
    """Runs the product as far as its scores. One thread makes them the same on any number of cores."""
    root = work / f"{name}-{delay_days}"
    if not root.exists():
        # The features that read no labels serve every delay.
        if sibling := next(work.glob(f"{name}-*"), None):
            shutil.copytree(sibling, root)
        (root / "inbox").mkdir(parents=True, exist_ok=True)
        shutil.copyfile(data / f"{name}.parquet", root / "inbox" / f"{name}.parquet")
    settings = (ROOT / "examples" / f"{name}.toml").read_text() + "\n[compute]\nthreads = 1\n"
    (root / "aml.toml").write_text(
        settings.replace("label_delay_days = 7", f"label_delay_days = {delay_days}")
    )
    home = Home.open(root)
    take_in(home)
    steps = register_steps(home)
    needed = steps[: [step.name for step in steps].index("scores") + 1]
    with redirect_stdout(sys.stderr), launcher(home) as launch:
        launch.bring_up_to_date(lambda inventory: Planner(inventory, needed))
    refresh_catalog(home)
    return home


def handbook_test_week(rows: pd.DataFrame) -> pd.Series:
    """8 to 14 August, less each day's customers whose fraud since 25 July was known by then."""
    day = rows["occurred_at"].dt.floor("D")
    frauds = rows["label"] & (day >= "2018-07-25")
    known_from = rows["sender"].map(day[frauds].groupby(rows["sender"]).min() + pd.Timedelta(days=8))
    return day.between("2018-08-08", "2018-08-14") & ~(known_from <= day)


def has_no_earlier_positive(rows: pd.DataFrame) -> pd.Series:
    """Neither end was in a positive before the row's month, known by then or not. A hub is no suspect."""
    ends = rows.melt(["month", "label"], ["sender", "recipient"], value_name="party")
    is_hub = ends["party"].map(ends["party"].value_counts()) > len(rows) / 20
    first = ends[ends["label"] & ~is_hub].groupby("party")["month"].min()
    return pd.concat(
        [~(rows[end].map(first) < rows["month"]) for end in ("sender", "recipient")], axis=1
    ).all(axis=1)


def cluster_of(rows: pd.DataFrame) -> pd.Series:
    """The party that intervals resample: the end of the row that is in more positives, a hub aside."""
    ends = pd.concat([rows["sender"], rows["recipient"]])
    positives = pd.concat([rows["label"]] * 2).groupby(ends.to_numpy()).sum()
    positives[ends.value_counts()[positives.index] > len(rows) / 20] = -1
    return rows["recipient"].where(
        rows["recipient"].map(positives) > rows["sender"].map(positives), rows["sender"]
    )


def figures(rows: pd.DataFrame) -> dict[str, object]:
    models = ["score", "peer", "peer_with_known_risk"]
    draws = Bootstrap(rows["label"], {model: rows[model] for model in models}, groups=rows["cluster"])
    ours, lead = draws.interval("score"), draws.difference("score", "peer_with_known_risk")
    members = {
        name.removeprefix("score_"): pr_auc(rows["label"], rows[name]) for name in rows.filter(like="score_")
    }
    return {
        "rows": len(rows),
        "positives": rows["label"].sum(),
        "ensemble": f"{ours.estimate:.3f} ({ours.low:.2f}–{ours.high:.2f})",
        "peer": f"{draws.interval('peer').estimate:.3f}",
        "peer with known risk": f"{draws.interval('peer_with_known_risk').estimate:.3f}",
        "lead": f"{lead.estimate:+.3f} ({lead.low:+.2f} to {lead.high:+.2f})",
        "scores / positives": f"{rows['score'].sum() / rows['label'].sum():.2f}",
        **{name: f"{value:.3f}" for name, value in members.items()},
    }


def measure(name: str, delays: list[int], data: Path, work: Path) -> list[dict[str, object]]:
    results, matrix = [], None
    for delay in delays:
        home = run_home(name, delay, data, work)
        with duckdb.connect(
            home.catalog, read_only=True, config={"autoinstall_known_extensions": False}
        ) as catalog:
            rows = catalog.sql(ROWS).df().astype({"label": bool})
            known_risk = catalog.sql("from known_risk").df().set_index("row_key").loc[rows["row_key"]]
        columns = home.register.columns
        roles = filter(columns.maps, ("sender_bank", "recipient_bank", "sender_country", "recipient_country"))
        if matrix is None:
            matrix = peer_matrix(rows, [*roles, *columns.categorical], TUNINGS[name])
        scored = rows["score"].notna()
        months = sorted(rows.loc[scored, "month"].unique())
        rows["peer"] = walk_forward(matrix, rows, months, delay)
        rows["peer_with_known_risk"] = walk_forward(
            matrix.join(known_risk.reset_index(drop=True)), rows, months, delay
        )
        rows["cluster"] = cluster_of(rows)
        judged = handbook_test_week(rows) if name == "handbook" else scored
        for subset, chosen in {"all": judged, "new parties": judged & has_no_earlier_positive(rows)}.items():
            results.append({"data": name, "delay": delay, "parties": subset} | figures(rows[chosen]))
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder with amlgentex.parquet and the others")
    parser.add_argument("--work", type=Path, default=ROOT / "build" / "detection")
    parser.add_argument("--only", nargs="+", choices=list(TUNINGS), default=list(TUNINGS))
    parser.add_argument("--delays", nargs="+", type=int, default=[7, 30])
    arguments = parser.parse_args()
    for name in arguments.only:
        results = measure(name, arguments.delays, arguments.data, arguments.work)
        print(pd.DataFrame(results).to_markdown(index=False, disable_numparse=True), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
