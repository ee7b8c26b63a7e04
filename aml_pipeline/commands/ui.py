"""`aml ui`: Dagster with its daemon, and MLflow, on loopback."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, suppress

import click
import psutil

from aml_pipeline.assets.instance import close_abandoned_runs, dagster_home, open_instance
from aml_pipeline.environment import sweep_drafts
from aml_pipeline.errors import Refusal, RunFailure
from aml_pipeline.home import Home
from aml_pipeline.pipelines import all_steps
from aml_pipeline.services import LOOPBACK
from aml_pipeline.store.catalog import refresh_catalog
from aml_pipeline.store.locks import is_held, lock
from aml_pipeline.tracking.location import remote_uri, server_command

_SECONDS_TO_STOP = 20


def serve(home: Home) -> None:
    all_steps(home)  # refuses wrong settings here, where the message is seen
    if is_held(home, "ui"):
        raise Refusal(f"`aml ui` is already running for {home.root}.")
    ports = home.settings.home
    _require_free("dagster_port", ports.dagster_port)
    if not remote_uri():
        _require_free("mlflow_port", ports.mlflow_port)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with lock(home, "ui"), ExitStack() as stack, suppress(KeyboardInterrupt):
        with open_instance(home) as instance:
            close_abandoned_runs(home, instance)
        sweep_drafts(home)
        refresh_catalog(home)
        commands = {"Dagster": _dagster_command(home)} | (
            {} if remote_uri() else {"MLflow": server_command(home)}
        )
        servers, log_path = {}, dagster_home(home) / "servers.log"
        log = stack.enter_context(log_path.open("wb"))
        for name, (arguments, environment) in commands.items():
            server = subprocess.Popen(
                arguments, env=environment, cwd=dagster_home(home), stdout=log, stderr=log
            )
            stack.callback(_stop, psutil.Process(server.pid))
            servers[server.pid] = name
        click.echo(f"Dagster: http://{LOOPBACK}:{ports.dagster_port}")
        click.echo(f"MLflow:  {remote_uri() or f'http://{LOOPBACK}:{ports.mlflow_port}'}")
        click.echo("They take a few seconds to start. Ctrl-C stops both.")
        ended, _ = os.wait()
        raise RunFailure(f"{servers[ended]} stopped. Its last words are in {log_path}.")


def _dagster_command(home: Home) -> tuple[list[str], dict[str, str]]:
    arguments = [
        *(sys.executable, "-m", "dagster", "dev", "--module-name", "aml_pipeline.definitions"),
        *("--host", LOOPBACK, "--port", str(home.settings.home.dagster_port), "--log-level", "warning"),
    ]
    # The notice that `dg dev` supersedes this command is no concern of our users.
    quiet = "ignore:Function `dev_command` is superseded"
    return arguments, os.environ | {"DAGSTER_HOME": str(dagster_home(home)), "PYTHONWARNINGS": quiet}


def _require_free(setting: str, port: int) -> None:
    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError:
        raise Refusal(f"Port {port} is in use. Free it, or set {setting} under [home] in aml.toml.") from None


def _stop(server: psutil.Process) -> None:
    """Asks a server to stop, and then ends whatever it leaves behind."""
    with suppress(psutil.NoSuchProcess):
        family = [server, *server.children(recursive=True)]
        server.terminate()
        psutil.wait_procs([server], _SECONDS_TO_STOP)
        for process in family:
            with suppress(psutil.NoSuchProcess):
                process.kill()
