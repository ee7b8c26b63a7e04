"""Runs a job's steps on Celery workers, and hands a step out again when its worker is lost."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import dagster as dg
from billiard.exceptions import WorkerLostError
from celery import states
from dagster._core.execution.retries import RetryMode
from dagster_celery.core_execution_loop import core_celery_execution_loop
from dagster_celery.executor import CeleryExecutor, _submit_task

from aml_pipeline import services
from aml_pipeline.assets.instance import claim_run
from aml_pipeline.environment import sweep_drafts
from aml_pipeline.errors import RunFailure
from aml_pipeline.home import Home
from aml_pipeline.store.presence import is_present

MOST_TRIES = 3
"""A step that takes its worker down with it, as one out of memory does, must not do so for ever."""


def celery_executor(home: Home) -> dg.ExecutorDefinition:
    @dg.executor(name="workers", requirements=dg.multiple_process_executor_requirements())
    def workers(context: dg.InitExecutorContext) -> dg.Executor:
        return _Workers(home)

    return workers


def execute_on_workers(
    instance: dg.DagsterInstance, job: str, month: str | None, keys: Sequence[dg.AssetKey], run_config: object
) -> dg.JobExecutionResult:
    return dg.execute_job(
        dg.build_reconstructable_job(__name__, job_named.__name__, (job,)),
        instance,
        run_config,
        tags={"dagster/partition": month} if month else {},
        asset_selection=keys,
    )


def job_named(name: str) -> dg.JobDefinition:
    """How a worker finds the job of a run that `aml run` began."""
    from aml_pipeline.definitions import defs

    return defs.resolve_job_def(name)


class _Workers(CeleryExecutor):
    def __init__(self, home: Home) -> None:
        # The address holds a password, so it stays out of the run's configuration, which the UI shows.
        broker = services.address(services.BROKER)
        super().__init__(RetryMode.DISABLED, broker=broker, backend=broker)
        self._home = home

    def execute(self, plan_context: Any, execution_plan: Any) -> Iterator[dg.DagsterEvent]:
        claim_run(self._home, plan_context.instance, plan_context.dagster_run)
        sweep_drafts(self._home)
        yield from core_celery_execution_loop(plan_context, execution_plan, partial(_Delegated, self._home))


class _Delegated:
    """A step on its way, with the three calls that Dagster makes of a Celery result.

    Redis would hand a lost step out again only after a fixed time, which no length suits: a long step would
    be handed out while it still runs. So a worker shows by its presence in the home that it is at work.
    """

    def __init__(self, home: Home, app: object, context: Any, step: Any, *options: object) -> None:
        self._home, self._context, self._step = home, context, step
        self._submit = partial(_submit_task, app, context, step, *options)
        self._result, self._tries = self._submit(), 1

    def ready(self) -> bool:
        if not self._is_lost():
            return bool(self._result.ready() and not isinstance(self._result.result, WorkerLostError))
        if self._tries == MOST_TRIES:
            return True
        self._context.instance.report_engine_event(
            f"The worker of {self._step.key} is gone. Another takes the step.",
            self._context.dagster_run,
            step_key=self._step.key,
        )
        self._result, self._tries = self._submit(), self._tries + 1
        return False

    def get(self) -> list[str]:
        if self._is_lost():
            raise RunFailure(f"{self._step.key} lost its worker {MOST_TRIES} times. Is it out of memory?")
        events: list[str] = self._result.get()
        return events

    def revoke(self) -> None:
        self._result.revoke(terminate=True)

    def _is_lost(self) -> bool:
        result = self._result
        # The state is read again, since the step may have ended just before its process did.
        if result.state == states.STARTED and not is_present(self._home, result.id):
            return bool(result.state == states.STARTED)
        return isinstance(result.result, WorkerLostError)
