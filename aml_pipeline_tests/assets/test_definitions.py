import os
import subprocess
import sys
from datetime import datetime

import dagster as dg

from aml_pipeline.assets.instance import open_instance
from aml_pipeline.assets.location import definitions_of
from aml_pipeline.home import Home
from aml_pipeline_tests.registers import deliver, register_home, register_rows, run_steps

HEAVY = ["catboost", "lightgbm", "matplotlib", "mlflow", "numba", "sklearn", "torch"]


def load_definitions(folder, script):
    command = [sys.executable, "-c", f"import sys; from aml_pipeline.definitions import defs; {script}"]
    return subprocess.run(
        command, env=os.environ | {"AML_HOME": str(folder)}, capture_output=True, text=True, check=True
    ).stdout


def test_the_definitions_load_without_the_heavy_libraries(tmp_path):
    script = f"type(defs).validate_loadable(defs); print(set({HEAVY}) & set(sys.modules))"
    assert load_definitions(register_home(tmp_path).root, script) == "set()\n"


def test_without_a_home_the_definitions_say_what_to_do(tmp_path):
    assert "aml demo" in load_definitions(
        tmp_path / "none", "print(defs.resolve_all_asset_specs()[0].description)"
    )
    assert not (tmp_path / "none").exists()


def latest_metadata(instance, key):
    return instance.get_latest_materialization_event(key).asset_materialization.metadata


def test_every_asset_describes_itself_and_its_columns(finished_home):
    with open_instance(finished_home) as instance:
        for spec in definitions_of(finished_home).resolve_all_asset_specs():
            assert spec.description and spec.kinds and spec.code_version and spec.group_name != "default"
            metadata = {**spec.metadata, **latest_metadata(instance, spec.key)}
            assert "dagster/row_count" in metadata
            schema = metadata["dagster/column_schema"]
            assert all(column.description for column in getattr(schema, "value", schema).columns), spec.key


def test_column_lineage_comes_from_the_sql(finished_home):
    expected = {
        ("labels", "known_at"): ("outcome_extracts", "decided_at"),
        ("report_fields", "log_amount"): ("transactions", "amount"),
        ("training_set", "label"): ("labels", "label"),
        ("interbank_graph", "source"): ("transactions", "sender_bank"),
        ("review_queue", "rank"): ("scores", "score_in_force"),
    }
    with open_instance(finished_home) as instance:
        for (table, column), (source, source_column) in expected.items():
            metadata = latest_metadata(instance, dg.AssetKey(table))
            assert (
                dg.TableColumnDep(source, source_column)
                in metadata["dagster/column_lineage"].value.deps_by_column[column]
            )
            assert "select" in metadata["query"].value
        assert "/#/experiments/" in latest_metadata(instance, dg.AssetKey("ensemble"))["mlflow_run"].url


def test_no_party_or_bank_reaches_dagster_or_mlflow(finished_home):
    rows = register_rows()
    secrets = [text.encode() for text in (*rows["sender"].unique(), "harbour trust", "алатау")]
    stored = [
        path
        for folder in ("dagster", "mlflow")
        for path in (finished_home.root / folder).rglob("*")
        if path.is_file()
    ]
    assert any(path.suffix == ".db" for path in stored)
    for path in stored:
        content = path.read_bytes()
        assert not any(secret in content for secret in secrets), path


def tick(home, instance):
    definitions = definitions_of(home)
    context = dg.build_schedule_context(instance, repository_def=definitions.get_repository_def())
    return definitions.resolve_schedule_def("monthly_retraining").evaluate_tick(context)


def test_the_schedule_waits_for_the_old_months_last_day(tmp_path, monkeypatch):
    monkeypatch.setattr(Home, "now", lambda home: datetime(2025, 3, 2, 6))
    rows = register_rows(days=59)
    home = register_home(tmp_path, rows[rows["occurred_at"] < "2025-02-27"])
    run_steps(home, until="transactions")
    with open_instance(home) as instance:
        assert "Waiting" in tick(home, instance).skip_message
        monkeypatch.setattr(Home, "now", lambda home: datetime(2025, 3, 4))
        assert [request.partition_key for request in tick(home, instance).run_requests] == [
            "2025-01",
            "2025-02",
            "2025-03",
        ]
        monkeypatch.setattr(Home, "now", lambda home: datetime(2025, 3, 2, 7))
        deliver(home, rows, "rest.csv")
        run_steps(home, until="transactions")
        assert dg.AssetKey("ensemble") in tick(home, instance).run_requests[-1].asset_selection


def test_the_schedule_catches_up_and_refits_nothing(home_copy):
    deliver(home_copy, register_rows("2025-03-20", days=45, per_day=10, seed=1), "after downtime.csv")
    with open_instance(home_copy) as instance:
        assert "Waiting for the sensor" in tick(home_copy, instance).skip_message
        run_steps(home_copy, until="transactions")
        requests = tick(home_copy, instance).run_requests
    fits = {request.partition_key: dg.AssetKey("ensemble") in request.asset_selection for request in requests}
    assert fits == {"2025-03": False, "2025-04": False, "2025-05": True}
