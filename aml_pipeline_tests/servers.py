"""`aml ui` for a test, on free loopback ports."""

import socket
import subprocess
import time
from contextlib import contextmanager

import requests

from aml_pipeline_tests.registers import aml_command, change_settings


def free_ports(count):
    sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [listener.getsockname()[1] for listener in sockets]
    for listener in sockets:
        listener.close()
    return ports


def wait_for(condition, seconds=240):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.5)
    return result


def answers(url):
    try:
        return requests.get(url, timeout=10).ok
    except requests.RequestException:
        return False


@contextmanager
def serving(home):
    """Yields the server's process, and the addresses of Dagster and MLflow."""
    dagster_port, mlflow_port = free_ports(2)
    home = change_settings(home, home={"dagster_port": dagster_port, "mlflow_port": mlflow_port})
    dagster, mlflow = f"http://127.0.0.1:{dagster_port}", f"http://127.0.0.1:{mlflow_port}"
    with subprocess.Popen(aml_command(home, "ui")) as server:
        try:
            wait_for(
                lambda: (
                    server.poll() is not None
                    or (answers(f"{dagster}/server_info") and answers(f"{mlflow}/health"))
                )
            )
            assert server.poll() is None
            yield server, dagster, mlflow
        finally:
            server.terminate()


def graphql(dagster, query, **variables):
    answer = requests.post(
        f"{dagster}/graphql", json={"query": query, "variables": variables}, timeout=120
    ).json()
    assert "errors" not in answer, answer
    return answer["data"]
