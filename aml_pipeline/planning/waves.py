"""Which planned work can run at the same time, where there are workers to share it."""

from aml_pipeline.planning.planner import Planner, Work


def next_wave(planner: Planner) -> list[Work]:
    """For each month, the stale steps that wait for no other month. Plan again once all have run."""
    wave: list[Work] = []
    for work in planner.work():
        ready: list[str] = []
        for name in work.steps:
            waits_for = _stale_inputs(planner, name, work.month)
            if all(month == work.month and table in ready for table, month in waits_for):
                ready.append(name)
        # The steps without months sum the months up, and what a month still needs shows only as it runs.
        if ready and (work.month or not wave):
            wave.append(Work(work.month, tuple(ready)))
    return wave


def _stale_inputs(planner: Planner, name: str, month: str | None) -> list[tuple[str, str | None]]:
    step = planner.steps[name]
    inputs = [(source.table, read) for source, read in step.inputs(planner.inventory, month)]
    if step.in_month_order and month:
        inputs += [(name, earlier) for earlier in planner.inventory.calendar if earlier < month]
    return [
        (table, read) for table, read in inputs if table in planner.steps and planner.is_stale(table, read)
    ]
