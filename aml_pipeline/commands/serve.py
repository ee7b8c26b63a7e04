"""`aml serve`: one server of a deployment in which each has a process or container of its own."""

import os
import sys
from collections.abc import Callable
from typing import NamedTuple, NoReturn
from urllib.request import ProxyHandler, build_opener

from aml_pipeline import services
from aml_pipeline.errors import RunFailure
from aml_pipeline.home import Home
from aml_pipeline.pipelines import all_steps
from aml_pipeline.services import LOOPBACK

_DEFINITIONS = ("--module-name", "aml_pipeline.definitions")


class Place(NamedTuple):
    host: str
    port: int | None
    """None takes the port in aml.toml."""
    name: str
    """Tells one worker from another."""


def serve(home: Home, server: str, place: Place) -> None:
    all_steps(home)  # refuses wrong settings here, where the message is seen
    _SERVERS[server][0](home, place)


def check(home: Home, server: str, place: Place) -> None:
    if not _SERVERS[server][1](home, place):
        raise RunFailure(f"The {server} server does not answer.")


def _dagster(home: Home, place: Place) -> None:
    port = place.port or home.settings.home.dagster_port
    _become_dagster(home, "dagster_webserver", "--host", place.host, "--port", str(port))


def _daemon(home: Home, place: Place) -> None:
    _become_dagster(home, "dagster._daemon", "run")


def _become_dagster(home: Home, *arguments: str) -> None:
    from aml_pipeline.assets.instance import dagster_home, open_instance

    open_instance(home).dispose()
    os.chdir(dagster_home(home))
    command = [sys.executable, "-m", *arguments, *_DEFINITIONS, "--log-level", "warning"]
    _become(command, os.environ | {"DAGSTER_HOME": str(dagster_home(home))})


def _mlflow(home: Home, place: Place) -> None:
    from aml_pipeline.tracking.location import shared_server_command
    from aml_pipeline.tracking.moving import move_into

    database = services.required(services.MLFLOW_DATABASE)
    move_into(home, database)
    port = place.port or home.settings.home.mlflow_port
    _become(*shared_server_command(home, database, place.host, port))


def _worker(home: Home, place: Place) -> None:
    broker = services.required(services.BROKER)
    from aml_pipeline.assets.worker import work

    work(home, broker, place.name)


def _become(command: list[str], environment: dict[str, str]) -> NoReturn:
    """The server takes this process's place, and so gets its signals."""
    os.execve(command[0], command, environment)


def _answers(place: Place, usual_port: int, path: str) -> bool:
    host = LOOPBACK if place.host == "0.0.0.0" else place.host
    with build_opener(ProxyHandler({})).open(f"http://{host}:{place.port or usual_port}/{path}", timeout=20):
        return True


def _dagster_answers(home: Home, place: Place) -> bool:
    return _answers(place, home.settings.home.dagster_port, "server_info")


def _mlflow_answers(home: Home, place: Place) -> bool:
    # Unlike /health, this needs the database.
    return _answers(place, home.settings.home.mlflow_port, "api/2.0/mlflow/experiments/search?max_results=1")


def _daemon_answers(home: Home, place: Place) -> bool:
    from aml_pipeline.assets.instance import daemon_is_live

    return daemon_is_live(home)


def _worker_answers(home: Home, place: Place) -> bool:
    from aml_pipeline.assets.worker import node_name, worker_app

    app = worker_app(services.required(services.BROKER))
    return bool(app.control.ping([node_name(place.name)], timeout=5))


_SERVERS: dict[str, tuple[Callable[[Home, Place], None], Callable[[Home, Place], bool]]] = {
    "dagster": (_dagster, _dagster_answers),
    "daemon": (_daemon, _daemon_answers),
    "mlflow": (_mlflow, _mlflow_answers),
    "worker": (_worker, _worker_answers),
}
