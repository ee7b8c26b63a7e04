"""Where a home's MLflow data lives and is served. Importing this does not import MLflow."""

import os
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

from aml_pipeline.home import Home
from aml_pipeline.store.files import replacing
from aml_pipeline.store.locks import lock

_LOOPBACK = "127.0.0.1"
_STORED_LOCATIONS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
)


def remote_uri() -> str | None:
    """The server that takes the place of the home's own database, if the environment names one."""
    return os.environ.get("AML_MLFLOW_URI") or None


def database_path(home: Home) -> Path:
    return home.root / "mlflow" / "mlflow.db"


def artifact_root(home: Home) -> str:
    return (home.root / "mlflow" / "artifacts").as_uri()


def run_url(home: Home, experiment_id: str, run_id: str) -> str:
    server = f"http://{_LOOPBACK}:{home.settings.home.mlflow_port}"
    # Without the workflow type, the UI puts its menus for language models around the run.
    return f"{server}/#/experiments/{experiment_id}/runs/{run_id}?workflowType=machine_learning"


def at_present_port(home: Home, url: str) -> str:
    """A run's stored address, which may date from before `mlflow_port` was changed."""
    return urlsplit(url)._replace(netloc=f"{_LOOPBACK}:{home.settings.home.mlflow_port}").geturl()


def open_database(home: Home) -> str:
    """The URI of the home's database, which is first created or repointed if it needs to be."""
    path = database_path(home)
    with lock(home, "mlflow-database"):
        if not path.exists():
            from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

            # MLflow cannot resume its migrations after a kill, so they run on a draft.
            with replacing(path) as draft:
                SqlAlchemyStore(_sqlite_uri(draft), artifact_root(home)).engine.dispose()
    repoint(home)
    return _sqlite_uri(path)


def repoint(home: Home) -> bool:
    """Makes the absolute locations that MLflow stores follow a moved or copied home. True if any did."""
    if not database_path(home).exists():
        return False
    with lock(home, "mlflow-database"), closing(sqlite3.connect(database_path(home), timeout=60)) as database:
        # MLflow's default experiment cannot be deleted, and lies directly under the artifact root.
        (stored,) = database.execute(
            "select artifact_location from experiments where experiment_id = 0"
        ).fetchone()
        roots = {"old": stored.removesuffix("0"), "new": f"{artifact_root(home)}/"}
        if roots["old"] == roots["new"]:
            return False
        with database:
            for table, column in _STORED_LOCATIONS:
                database.execute(
                    f"update {table} set {column} = :new || substr({column}, length(:old) + 1) "
                    f"where instr({column}, :old) = 1",
                    roots,
                )
        return True


def server_command(home: Home) -> tuple[list[str], dict[str, str]]:
    """The arguments and whole environment that serve the home's database on loopback.

    The database is made ready here, so the server never races a run to create it. The server starts a
    worker process: stop its process group.
    """
    arguments = [
        *(sys.executable, "-m", "mlflow", "server"),
        *("--backend-store-uri", open_database(home)),
        *("--default-artifact-root", artifact_root(home), "--no-serve-artifacts"),
        *("--host", _LOOPBACK, "--port", str(home.settings.home.mlflow_port), "--workers", "1"),
    ]
    # Nearly every option of the server has a variable, and one set for another project must not reach it.
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("MLFLOW_")}
    return arguments, inherited | {
        "MLFLOW_DISABLE_AGENT_HINT": "true",
        "MLFLOW_DISABLE_TELEMETRY": "true",
        "MLFLOW_ENABLE_AI_GATEWAY": "false",
        "MLFLOW_MODEL_CATALOG_URI": "",
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        # The UI's assistant has no off switch. So its tools are confined to a Docker sandbox that cannot
        # start. A server that finds `docker` on its path would also call the daemon as it starts.
        "MLFLOW_ENABLE_ASSISTANT_SANDBOX": "true",
        "DOCKER_HOST": f"unix://{os.devnull}",
        "PATH": "",
    }


def _sqlite_uri(path: Path) -> str:
    from sqlalchemy import URL

    return URL.create("sqlite", database=str(path)).render_as_string()
