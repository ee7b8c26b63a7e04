"""Which locks a step holds while it runs."""

from contextlib import ExitStack

from aml_pipeline.home import Home
from aml_pipeline.planning.inventory import OUTCOME_EXTRACTS, REGISTER_EXTRACTS
from aml_pipeline.planning.step import Step
from aml_pipeline.store.locks import lock


def step_locks(home: Home, step: Step, month: str | None) -> ExitStack:
    """No input is swapped while it is read. One order for all processes rules out a deadlock."""
    names = {source.table for source in step.reads} | {step.name}
    if OUTCOME_EXTRACTS in names:  # one ledger, and one lock, holds both kinds of extract
        names = names - {OUTCOME_EXTRACTS} | {REGISTER_EXTRACTS}
    with ExitStack() as stack:
        for name in sorted(names):
            stack.enter_context(lock(home, name, shared=name != step.name))
        return stack.pop_all()
