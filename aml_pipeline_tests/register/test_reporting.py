"""The report and the monitoring checks, as the pipeline makes them."""

from aml_pipeline.register.pins import Pin, add_pin
from aml_pipeline.register.routine import daily_planner
from aml_pipeline_tests.registers import HOSTILE_COLUMN, deliver, query, register_rows, run_steps, worklists


def test_ordinary_rows_pass_every_check(finished_home):
    figures = query(finished_home, "from monitoring")
    assert figures["check"].nunique() == 7
    assert figures["passed"].all()


def test_users_text_is_harmless_in_the_report(finished_home):
    report = (finished_home.outputs / "report.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;" in report
    assert "<script" not in report and "007000000" not in report


def test_a_spoilt_export_fails_checks_and_is_queued_all_the_same(home_copy):
    spoilt = register_rows("2025-05-01", days=10, seed=1).assign(
        sender_bank="renamed", **{HOSTILE_COLUMN: ""}
    )
    deliver(home_copy, spoilt, "may.csv")
    add_pin(
        home_copy,
        Pin(version=1, from_month="2025-05", by="audit", reason="a named suspect", at=home_copy.now()),
    )
    run_steps(home_copy, daily_planner, until="walk_forward_report")
    assert {"missing_values", "unseen_banks"} <= set(
        query(home_copy, "from monitoring where not passed")["check"]
    )
    assert list(worklists(home_copy))[-1].startswith("2025-05-10")
    assert "a named suspect" in (home_copy.outputs / "report.html").read_text(encoding="utf-8")
    copies = [path.read_text(encoding="utf-8") for path in (home_copy.root / "mlflow").rglob("report.html")]
    assert copies and not any("a named suspect" in copy for copy in copies)
