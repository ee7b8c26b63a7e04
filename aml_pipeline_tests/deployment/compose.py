"""The services of docker-compose.yml, with its commands and variables, as processes on loopback."""

import json
import os
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil

from aml_pipeline_tests.servers import free_ports, wait_for

ROOT = Path(__file__).parents[2]
PORTS = {"postgres": 5432, "redis": 6379, "mlflow": 5000, "dagster": 3000}
POSTGRES_FOLDERS = sorted(Path("/usr/lib/postgresql").glob("*/bin"))
PATH = os.pathsep.join(map(str, [Path(sys.executable).parent, *POSTGRES_FOLDERS[-1:], os.environ["PATH"]]))


def dot_env(home):
    return {
        "AML_HOME": str(home),
        "AML_USER": "1000:1000",
        "AML_POSTGRES_PASSWORD": secrets.token_hex(16),
        "AML_REDIS_PASSWORD": secrets.token_hex(16),
        "COMPOSE_PROFILES": "cluster",
    }


def compose_config(variables):
    """Needs no Docker engine."""
    compose = ["docker-compose"] if shutil.which("docker-compose") else ["docker", "compose"]
    command = [*compose, "--env-file", os.devnull, "config", "--format", "json"]
    return subprocess.run(command, cwd=ROOT, env={"PATH": PATH} | variables, capture_output=True, text=True)


class Topology:
    def __init__(self, services, stack, logs):
        self.services, self.stack, self.logs, self.processes = services, stack, logs, {}
        self.ports = dict(zip(PORTS, free_ports(len(PORTS)), strict=True))

    def environment(self, service, name=""):
        """The container's, with each address moved to a free port of loopback."""
        variables = {}
        for variable, value in self.services[service]["environment"].items():
            for host, port in PORTS.items():
                value = value.replace(f"{host}:{port}", f"127.0.0.1:{self.ports[host]}")
            moved = {"0.0.0.0": "127.0.0.1", str(PORTS.get(service)): str(self.ports.get(service))}
            variables[variable] = moved.get(value, value)
        caches = {name: os.environ[name] for name in ("NUMBA_CACHE_DIR", "MPLCONFIGDIR")}
        place = {"PATH": PATH, "HOSTNAME": name or service, "PGPORT": str(self.ports["postgres"])}
        return variables | caches | place

    def start(self, service, name="", command=None, **options):
        name = name or service
        self.processes[name] = process = subprocess.Popen(
            command or _unescaped(self.services[service]["command"]),
            env=self.environment(service, name),
            cwd=options.pop("cwd", self.logs),
            stdout=self.stack.enter_context((self.logs / f"{name}.log").open("a")),
            stderr=subprocess.STDOUT,
            start_new_session=True,
            **options,
        )
        self.stack.callback(_stop, process)

    def kill(self, name):
        """As when a host loses its power."""
        os.killpg(self.processes[name].pid, signal.SIGKILL)
        self.processes[name].wait()

    def is_healthy(self, service, name=""):
        kind, *test = _unescaped(self.services[service]["healthcheck"]["test"])
        command = ["sh", "-c", *test] if kind == "CMD-SHELL" else test
        return not subprocess.run(
            command, env=self.environment(service, name), capture_output=True
        ).returncode

    def await_health(self, service, name=""):
        process = self.processes[name or service]
        wait_for(lambda: process.poll() is not None or self.is_healthy(service, name))
        assert process.poll() is None, (self.logs / f"{name or service}.log").read_text()

    def start_postgres(self):
        """What the image's entry point does. PostgreSQL refuses to run as root."""
        variables = self.environment("postgres")
        folder = Path(self.stack.enter_context(tempfile.TemporaryDirectory(dir="/tmp")))
        options = {"cwd": folder, "user": "postgres" if os.geteuid() == 0 else None}
        if options["user"]:
            shutil.chown(folder, options["user"])
        (folder / "password").write_text(variables["POSTGRES_PASSWORD"])
        (folder / "password").chmod(0o644)
        user = ["--username", variables["POSTGRES_USER"]]
        initdb = [
            "initdb",
            *user,
            "--pwfile",
            "password",
            variables["POSTGRES_INITDB_ARGS"],
            "--no-sync",
            "data",
        ]
        subprocess.run(initdb, env=variables, check=True, capture_output=True, **options)
        self.start("postgres", command=["postgres", "-D", "data", "-h", "127.0.0.1", "-k", folder], **options)
        self.await_health("postgres")
        (script,) = (
            volume["source"] for volume in self.services["postgres"]["volumes"] if volume["type"] == "bind"
        )
        psql = [
            "psql",
            "--quiet",
            "--set",
            "ON_ERROR_STOP=1",
            "--host",
            folder,
            *user,
            "--file",
            script,
            "postgres",
        ]
        subprocess.run(psql, env=variables, check=True)


@contextmanager
def topology(home, logs):
    """Everything but the workers' and Dagster's own servers, which a test starts when it wants them."""
    config = compose_config(dot_env(home.root))
    assert config.returncode == 0, config.stderr
    with ExitStack() as stack:
        running = Topology(json.loads(config.stdout)["services"], stack, logs)
        running.start_postgres()
        for service in ("redis", "mlflow"):
            running.start(service)
            running.await_health(service)
        yield running


def _unescaped(command):
    return [part.replace("$$", "$") for part in command]


def _stop(process):
    if process.poll() is None:
        family = psutil.Process(process.pid).children(recursive=True)
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(10)
        process.kill()
        for child in family:
            with suppress(psutil.NoSuchProcess):
                child.kill()
    process.wait()
