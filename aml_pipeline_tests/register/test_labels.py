import pandas as pd
import pytest

from aml_pipeline_tests.registers import deliver, query, register_home, register_rows, run_steps


def rows_of(*reports):
    """Each report is an id, a time and a label."""
    ids, times, labels = zip(*reports, strict=True)
    return register_rows().iloc[[0] * len(ids)].assign(id=ids, occurred_at=times, label=labels)


def outcomes_of(*verdicts):
    return pd.DataFrame(verdicts, columns=["id", "decided_at", "label"])


def events(home, message="a"):
    run_steps(home, until="labels")
    found = query(
        home, f"select known_at, label, source from labels where id = '{message}' order by known_at"
    )
    return [
        (f"{at:%m-%d %H}", None if pd.isna(label) else bool(label), source)
        for at, label, source in found.values
    ]


@pytest.fixture
def home(tmp_path):
    reports = [
        ("a", "2025-01-28 10:00", "0"),
        ("open", "2025-01-29 10:00", ""),
        ("z", "2025-03-01 00:00", "1"),
    ]
    return register_home(tmp_path, rows_of(*reports))


def test_a_label_is_known_after_the_delay_and_an_empty_one_never(home):
    assert events(home) == [("02-04 10", False, "register")]
    assert events(home, "open") == []


def test_outcomes_overrule_the_register_and_each_other_from_their_decision(home):
    verdicts = outcomes_of(("a", "2025-03-05 09:00", 0), ("a", "2025-02-20 09:00", 1))
    deliver(home, verdicts, "verdicts.csv", "outcomes")
    assert events(home) == [
        ("02-04 10", False, "register"),
        ("02-20 09", True, "outcome"),
        ("03-05 09", False, "outcome"),
    ]


def test_the_register_does_not_undo_an_outcome_that_came_before_its_delay_passed(home):
    deliver(home, outcomes_of(("a", "2025-01-30 09:00", 1)), "verdicts.csv", "outcomes")
    assert events(home) == [("01-30 09", True, "outcome")]


def test_no_outcome_is_known_before_its_row(home):
    deliver(home, outcomes_of(("a", "2025-01-28 00:00", 1)), "verdicts.csv", "outcomes")
    assert events(home) == [("01-28 10", True, "outcome")]


def test_a_changed_label_counts_from_the_newest_report_of_the_extract_that_changed_it(home):
    run_steps(home, until="labels")
    deliver(home, rows_of(("a", "2025-01-28 10:00", "1"), ("b", "2025-03-15 18:00", "0")), "later.csv")
    assert events(home) == [("02-04 10", False, "register"), ("03-15 18", True, "register")]


@pytest.mark.parametrize(
    ("unreviewed", "expected"), [("negative", [("02-04 10", False, "unreviewed")]), ("unknown", [])]
)
def test_what_an_unreviewed_row_means_is_a_setting(tmp_path, unreviewed, expected):
    register = {"columns": {"label": ""}, "outcomes": {"unreviewed": unreviewed}}
    home = register_home(
        tmp_path, rows_of(("a", "2025-01-28 10:00", ""), ("b", "2025-02-27 10:00", "")), register=register
    )
    deliver(home, outcomes_of(("b", "2025-02-28 09:00", 1)), "verdicts.csv", "outcomes")
    assert events(home) == expected
    assert events(home, "b") == [("02-28 09", True, "outcome")]
