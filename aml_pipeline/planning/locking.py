"""Which partitions a step locks while it runs. Steps of different months seldom wait for each other."""

from collections.abc import Iterable
from contextlib import ExitStack

from aml_pipeline.home import Home
from aml_pipeline.planning.inventory import OUTCOME_EXTRACTS, REGISTER_EXTRACTS, Inventory
from aml_pipeline.planning.step import Step
from aml_pipeline.store.locks import lock, table_lock


def step_locks(home: Home, step: Step, month: str | None) -> ExitStack:
    """No input is swapped while it is read. One order for all processes rules out a deadlock."""
    inventory = Inventory(home)
    # One ledger, and one lock, holds both kinds of extract.
    reads = [REGISTER_EXTRACTS if source.table == OUTCOME_EXTRACTS else source.table for source in step.reads]
    with ExitStack() as stack:
        for table in sorted({*reads, step.name}):
            if table == REGISTER_EXTRACTS:
                stack.enter_context(lock(home, table, shared=True))
                continue
            read = [
                m for source in step.reads if source.table == table for m in source.months(inventory, month)
            ]
            if table == step.name:
                written = None if step.in_month_order else _ends([*read, month])
                stack.enter_context(table_lock(home, table, written))
            elif read:
                stack.enter_context(table_lock(home, table, _ends(read), shared=True))
        return stack.pop_all()


def _ends(months: Iterable[str | None]) -> tuple[str, str] | None:
    named = sorted(filter(None, months))
    return (named[0], named[-1]) if named else None
