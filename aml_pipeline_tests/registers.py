"""A small register with a planted pattern, and ways to run it and read the results."""

import subprocess
import sys
import tomllib

import duckdb
import numpy as np
import pandas as pd

from aml_pipeline.config.loading import overlay
from aml_pipeline.extracts.ingest import take_in
from aml_pipeline.home import Home
from aml_pipeline.pipelines import all_steps
from aml_pipeline.planning.execution import materialise
from aml_pipeline.planning.inventory import Inventory
from aml_pipeline.planning.planner import Planner
from aml_pipeline.planning.task import Orchestration
from aml_pipeline.store.catalog import refresh_catalog
from aml_pipeline.store.engine import connect
from aml_pipeline_tests.homes import make_home

HOSTILE = ["=1+1", "<script>alert(1)</script>", "'; --"]
BANKS = ["Банк Алатау", "harbour trust", "north savings", *HOSTILE]
HOSTILE_COLUMN = "=kind'; --<script>\""
ROLES = ["id", "occurred_at", "amount", "sender", "recipient", "sender_bank", "recipient_bank", "label"]
SETTINGS = {
    "compute": {"threads": 1},
    "models": {"members": ["lightgbm"], "rounds": 40, "epochs": 2, "blend_trials": 10},
    "register": {
        "first_month": "2025-01",
        "last_month": "2025-05",
        "first_scored_month": "2025-03",
        "label_delay_days": 7,
        "columns": {role: role for role in ROLES} | {"categorical": [HOSTILE_COLUMN]},
        "outcomes": {"inbox": "outcomes"},
        "training": {"min_negatives": 1000, "negatives_per_positive": 10, "validation_positives": 20},
        "automation": {"settle_seconds": 1},
    },
}


def register_rows(first="2025-01-01", days=120, per_day=30, seed=0):
    """Everyday payments, and every few days a burst of large ones into one account."""
    random = np.random.default_rng(seed)
    count = days * per_day
    minutes = np.sort(random.integers(0, days * 1440, count))
    sender, recipient = random.integers(1, 200, (2, count))
    amount = random.lognormal(5, 1, count)
    label = np.zeros(count, dtype=int)
    for start in range(0, count - 40, 4 * per_day):
        burst = start + random.choice(40, 4, replace=False)
        recipient[burst], label[burst] = random.integers(1, 200), 1
        amount[burst] = random.lognormal(6.5, 0.5, 4)
    return pd.DataFrame(
        {
            "id": [f"m{seed}-{number}" for number in range(count)],
            "occurred_at": pd.Timestamp(first) + pd.to_timedelta(minutes, "min"),
            "amount": amount.round(2),
            "sender": [f"007{party:09d}" for party in sender],
            "recipient": [f"007{party:09d}" for party in recipient],
            "sender_bank": np.take(BANKS, sender % len(BANKS)),
            "recipient_bank": np.take(BANKS, recipient % len(BANKS)),
            HOSTILE_COLUMN: random.choice(["wire", "cash", "card"], count),
            "label": label,
        }
    )


def register_home(folder, rows=None, **changes):
    """Writes the settings, with `changes` laid over the usual ones, and delivers the rows."""
    home = make_home(folder, **overlay(SETTINGS, changes))
    if rows is not None:
        deliver(home, rows)
    return home


def deliver(home, rows, name="=extract'; --<script>.csv", inbox="inbox"):
    (home.root / inbox).mkdir(exist_ok=True)
    rows.to_csv(home.root / inbox / name, index=False)


def run_steps(home, plan=None, until="monthly_metrics"):
    """What `aml run` does, less Dagster's bookkeeping. Returns each step and month that was built."""
    home = Home.open(home.root)
    take_in(home)
    steps = all_steps(home)
    steps = {step.name: step for step in steps[: [step.name for step in steps].index(until) + 1]}
    plan = plan or (lambda inventory: Planner(inventory, list(steps.values())))
    built = []
    while work := next((w for w in plan(Inventory(home)).work() if set(w.steps) & set(steps)), None):
        for name in filter(steps.__contains__, work.steps):
            with connect(home) as connection:
                if materialise(home, steps[name], work.month, connection, Orchestration()).query:
                    built.append((name, work.month))
    refresh_catalog(home)
    return built


def stale(home):
    """The stale months of each step."""
    home = Home.open(home.root)
    take_in(home)
    planner = Planner(Inventory(home), all_steps(home))
    months = {
        name: [month for month in planner.inventory.calendar if planner.is_stale(name, month)]
        for name, step in planner.steps.items()
        if step.monthly
    }
    return {name: found for name, found in months.items() if found}


def query(home, sql):
    with duckdb.connect(
        home.catalog, read_only=True, config={"autoinstall_known_extensions": False}
    ) as catalog:
        return catalog.sql(sql).df()


def scores(home):
    return query(home, "select * exclude (model_version, version_in_force) from scores order by row_key")


def aml_command(home, *arguments):
    return [sys.executable, "-m", "aml_pipeline", *map(str, arguments), "--home", str(home.root)]


def aml(home, *arguments, expect=0, **options):
    """Runs the real command, and returns all that it printed."""
    done = subprocess.run(aml_command(home, *arguments), capture_output=True, text=True, **options)
    assert done.returncode == expect, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return done.stdout + done.stderr


def change_settings(home, /, **changes):
    path = home.root / "aml.toml"
    return make_home(home.root, **overlay(tomllib.loads(path.read_text(encoding="utf-8")), changes))


def worklists(home):
    """Every worklist so far, by name."""
    paths = sorted((home.outputs / "queues").glob("*.csv"), key=lambda path: (path.name[:7], path.name[-7:]))
    return {path.stem: pd.read_csv(path, dtype={"id": str}) for path in paths}


def stored_files(home):
    """The bytes of what the home has stored and put out."""
    files = [*home.store.rglob("*"), *home.outputs.rglob("*")]
    return {path.relative_to(home.root): path.read_bytes() for path in files if path.is_file()}


def tracker(home):
    from aml_pipeline.tracking.tracker import Tracker

    return Tracker(home).client


def champion(home):
    return int(tracker(home).get_model_version_by_alias("register-ensemble", "champion").version)
