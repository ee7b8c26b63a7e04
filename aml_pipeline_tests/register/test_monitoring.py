from datetime import datetime
from types import SimpleNamespace

import pandas as pd

from aml_pipeline.months import span_of
from aml_pipeline.register.remembered import remembered
from aml_pipeline.store.engine import connect
from aml_pipeline.store.sql import render
from aml_pipeline_tests.homes import make_home


def run(tmp_path, query, **tables):
    with connect(make_home(tmp_path)) as connection:
        for name, frame in tables.items():
            connection.register(name, frame)
        return connection.execute(query).df()


def test_a_party_is_seen_only_within_the_days_before_the_month(tmp_path):
    rows = pd.DataFrame(
        [
            (datetime(2025, 1, 1), "long ago", None),
            (datetime(2025, 5, 31), "other", "known"),
            (datetime(2025, 6, 1), "known", "new"),
            (datetime(2025, 6, 2), "new", "long ago"),
            (datetime(2025, 6, 3), "known", None),
            (datetime(2025, 7, 1), "later", "later"),
        ],
        columns=["reported_at", "sender", "recipient"],
    )
    query = render("register/unseen_parties", span=span_of("2025-06"), days=90)
    assert run(tmp_path, query, transactions=rows).iloc[0].to_dict() == {"mentions": 5, "unseen": 3}


def test_the_sample_is_bounded_seeded_and_blind_to_order(tmp_path):
    rows = pd.DataFrame({"row_key": map(str, range(500)), "reported_at": datetime(2025, 6, 1), "'; --": 1.0})

    def sample(rows, seed):
        query = render("register/monitoring_sample", families={"fields": ["'; --"]}, seed=seed, rows=50)
        return list(run(tmp_path, query, transactions=rows, fields=rows)["row_key"])

    assert len(sample(rows, 0)) == 50
    assert sample(rows, 0) == sample(rows[::-1].copy(), 0) != sample(rows, 1)


def test_a_summary_is_worked_out_again_only_for_a_new_basis_or_new_code(tmp_path):
    task = SimpleNamespace(home=make_home(tmp_path), step=SimpleNamespace(name="step", code_version="a"))
    values = iter(range(10))
    assert [remembered(task, "june", basis, values.__next__) for basis in "xxyy"] == [0, 0, 1, 1]
    task.step.code_version = "b"
    assert remembered(task, "june", "y", values.__next__) == 2
