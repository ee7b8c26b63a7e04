"""Times December's five members and blend against the paper's CatBoost, on a year of the paper's size."""

import shutil

import catboost
import pandas as pd
from measuring import Figure, aml, report, speed_up, timed
from registers import synthetic_home
from sklearn.metrics import average_precision_score

from aml_pipeline.environment import confine
from aml_pipeline.features.families import active_features
from aml_pipeline.graph.embedding import Embedding
from aml_pipeline.home import Home
from aml_pipeline.planning.execution import materialise
from aml_pipeline.planning.inventory import Inventory
from aml_pipeline.planning.task import Orchestration
from aml_pipeline.register.model import with_embeddings
from aml_pipeline.register.steps import register_steps
from aml_pipeline.store.engine import connect
from aml_pipeline.synthetic.register_world import PAPER_ROWS
from aml_pipeline.tracking.location import open_database

MONTH = "2025-12"
ITERATIONS = 2_000


def retrain(home: Home) -> None:
    """The product's own steps, with their files and MLflow's records."""
    for step in register_steps(home):
        if step.name in (*home.settings.models.members, "ensemble"):
            Inventory(home).path(step.name, MONTH).unlink()
            with connect(home) as connection:
                materialise(home, step, MONTH, connection, Orchestration())


def papers_inputs(home: Home) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Every row in time order, and its fields, 60 aggregates and three bank vectors."""
    rows = pd.read_parquet(home.store / "transactions", columns=["row_key", "reported_at", "label"])
    tables = [pd.read_parquet(home.store / name) for name in ("report_fields", "rolling_aggregates")]
    features = pd.concat([table.set_index("row_key").loc[rows["row_key"]] for table in tables], axis=1)
    embedding = Embedding.from_frame(pd.read_parquet(Inventory(home).path("bank_embeddings", MONTH)))
    return rows, with_embeddings(features.reset_index(drop=True), embedding)


def compare() -> Figure:
    home = Home.open(synthetic_home("retraining", PAPER_ROWS, MONTH))
    aml("run", "--home", home.root)
    confine(home)
    # With nothing recorded, the steps write all of it again.
    for folder in ("mlflow", "store/members", "store/models", "store/versions"):
        shutil.rmtree(home.root / folder)
    open_database(home)  # a home makes it once, not every month
    _, seconds = timed(lambda: retrain(home))

    rows, features = papers_inputs(home)
    categorical = [f.name for f in active_features(home.register) if f.categorical and f.name in features]
    features[categorical] = features[categorical].fillna("")
    due_before = Inventory(home).facts("training_set", MONTH)["due_before"]
    label, train = rows["label"].astype(int), rows["reported_at"] < due_before
    peer = catboost.CatBoostClassifier(
        iterations=ITERATIONS,
        scale_pos_weight=(1 - label[train].mean()) / label[train].mean(),
        cat_features=categorical,
        thread_count=home.settings.compute.threads,
        allow_writing_files=False,
        verbose=False,
    )
    _, peer_seconds = timed(lambda: peer.fit(features[train], label[train]))

    scores = pd.read_parquet(Inventory(home).path("scores", MONTH)).set_index("row_key")["score"]
    test = rows["row_key"].isin(scores.index)
    ours = average_precision_score(label[test], scores[rows.loc[test, "row_key"]])
    theirs = average_precision_score(label[test], peer.predict_proba(features[test])[:, 1])
    if ours < theirs:
        raise SystemExit(
            f"PR-AUC is {ours:.3f} against the peer's {theirs:.3f}, so the times do not compare."
        )
    shutil.rmtree(home.root)
    against = f"the published CatBoost on {train.sum():,} rows"
    return speed_up("A month's retraining: five members and the blend", seconds, against, peer_seconds, 20)


if __name__ == "__main__":
    report([compare()])
