"""The Celery application of `aml serve worker`."""

from celery import Celery, signals
from dagster._core.execution.retries import RetryMode
from dagster_celery.executor import CeleryExecutor
from dagster_celery.make_app import make_app
from dagster_celery.tasks import create_task

from aml_pipeline.home import Home
from aml_pipeline.store.presence import announce_as

_SETTINGS = {
    "task_track_started": True,
    # A step uses all the threads that the settings give it.
    "worker_concurrency": 1,
    # A process for each step reads aml.toml afresh, and gives its memory back.
    "worker_max_tasks_per_child": 1,
    # A step that waited behind a busy worker would keep an idle one from it, and be lost with it.
    "worker_disable_prefetch": True,
    # This applies only between taking a step and beginning it.
    "broker_transport_options": {"visibility_timeout": 30},
}
_PRELOADED = ["aml_pipeline.assets.location", "aml_pipeline.register.fitting", "aml_pipeline.store.lineage"]
"""Imported once, before the steps' processes are forked."""


def worker_app(broker: str) -> Celery:
    executor = CeleryExecutor(RetryMode.DISABLED, broker, broker, _PRELOADED, _SETTINGS)
    return make_app(executor.app_args())


def work(home: Home, broker: str, name: str) -> None:
    app = worker_app(broker)
    create_task(app)

    def begin(task_id: str, **details: object) -> None:
        announce_as(home, task_id)

    signals.task_prerun.connect(begin, weak=False)
    quiet = ["--without-gossip", "--without-mingle", "--without-heartbeat"]
    app.worker_main(["worker", "--hostname", node_name(name), "--loglevel", "warning", *quiet])


def node_name(name: str) -> str:
    return f"worker@{name}"
