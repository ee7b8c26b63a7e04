"""Where a home's MLflow data lives and is served. Importing this does not import MLflow."""

import os
import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from urllib.parse import urlsplit

from aml_pipeline import services
from aml_pipeline.errors import Refusal
from aml_pipeline.home import Home
from aml_pipeline.services import LOOPBACK
from aml_pipeline.store.files import replacing
from aml_pipeline.store.locks import lock

SERVED_ARTIFACTS = "mlflow-artifacts:/"
STORED_LOCATIONS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
)


def remote_uri() -> str | None:
    """The server that takes the place of the home's own database, if the environment names one."""
    return services.address(services.MLFLOW_SERVER)


def database_path(home: Home) -> Path:
    return home.root / "mlflow" / "mlflow.db"


def moved_note(home: Home) -> Path:
    """It exists once a server has taken the home's history over."""
    return home.root / "mlflow" / "MOVED"


def require_registry(home: Home) -> None:
    """After a move, the home's own database would give out version numbers that are taken."""
    if moved_note(home).exists() and not remote_uri():
        raise Refusal(f"This home's models are on an MLflow server. Name it in {services.MLFLOW_SERVER}.")


def artifact_root(home: Home) -> str:
    return (home.root / "mlflow" / "artifacts").as_uri()


def run_url(home: Home, experiment_id: str, run_id: str) -> str:
    server = f"http://{LOOPBACK}:{home.settings.home.mlflow_port}"
    # Without the workflow type, the UI puts its menus for language models around the run.
    return f"{server}/#/experiments/{experiment_id}/runs/{run_id}?workflowType=machine_learning"


def at_present_port(home: Home, url: str) -> str:
    """A run's stored address, which may date from before `mlflow_port` was changed."""
    return urlsplit(url)._replace(netloc=f"{LOOPBACK}:{home.settings.home.mlflow_port}").geturl()


def open_database(home: Home) -> str:
    """The URI of the home's database, which is first created or repointed if it needs to be."""
    require_registry(home)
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
            for table, column in STORED_LOCATIONS:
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
    artifacts = ("--default-artifact-root", artifact_root(home), "--no-serve-artifacts")
    return _server(open_database(home), LOOPBACK, home.settings.home.mlflow_port, *artifacts)


def shared_server_command(
    home: Home, database: str, host: str, port: int
) -> tuple[list[str], dict[str, str]]:
    """The same for a server that runs log to. It hands out the artifacts too, so no path is stored."""
    # Without this, the API refuses a request that names the server as its clients do.
    names = {LOOPBACK, "localhost", urlsplit(remote_uri() or "").hostname or LOOPBACK}
    allowed = ",".join(f"{name}{port}" for name in sorted(names) for port in ("", ":*"))
    artifacts = ("--artifacts-destination", artifact_root(home), "--serve-artifacts")
    return _server(database, host, port, *artifacts, "--allowed-hosts", allowed)


def _server(database: str, host: str, port: int, *options: str) -> tuple[list[str], dict[str, str]]:
    arguments = [sys.executable, "-m", "mlflow", "server", "--host", host, "--port", str(port)]
    # Nearly every option of the server has a variable, and one set for another project must not reach it.
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("MLFLOW_")}
    return [*arguments, "--workers", "1", *options], inherited | {
        # Not an argument, which every user of the machine could read.
        "MLFLOW_BACKEND_STORE_URI": database,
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
