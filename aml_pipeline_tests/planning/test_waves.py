import pandas as pd

from aml_pipeline.extracts.ingest import take_in
from aml_pipeline.pipelines import all_steps
from aml_pipeline.planning.execution import materialise
from aml_pipeline.planning.inventory import Inventory
from aml_pipeline.planning.planner import Planner
from aml_pipeline.planning.task import Orchestration
from aml_pipeline.planning.waves import next_wave
from aml_pipeline.store.catalog import refresh_catalog
from aml_pipeline.store.engine import connect
from aml_pipeline_tests.registers import query, register_home, register_rows


def test_the_months_of_a_wave_can_run_in_any_order(finished_home, tmp_path):
    home = register_home(tmp_path, register_rows())
    take_in(home)
    steps = {step.name: step for step in all_steps(home) if step.monthly}
    waves = []
    while wave := next_wave(Planner(Inventory(home), list(steps.values()))):
        waves.append({(name, work.month) for work in wave for name in work.steps})
        for work in reversed(wave):
            for name in work.steps:
                with connect(home) as connection:
                    materialise(home, steps[name], work.month, connection, Orchestration())
    refresh_catalog(home)

    assert sum(map(len, waves)) == len(set().union(*waves)), "a step ran twice"
    assert any({("party_flows", "2025-02"), ("party_flows", "2025-04")} <= wave for wave in waves)
    assert any({("lightgbm", "2025-03"), ("training_set", "2025-04")} <= wave for wave in waves)
    everything = "from scores order by row_key"
    pd.testing.assert_frame_equal(query(home, everything), query(finished_home, everything), check_exact=True)
