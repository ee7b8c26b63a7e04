"""Which features a register's settings give, and what becomes of users' names."""

import json
import re
import subprocess
import sys
from datetime import timedelta

import pyarrow as pa
import pytest

from aml_pipeline.errors import Refusal
from aml_pipeline.features import party_chains, report_fields
from aml_pipeline.features.families import active_families, active_features, left_out
from aml_pipeline.planning.task import Task
from aml_pipeline.store.lineage import column_lineage
from aml_pipeline_tests.features.registers import KEYS, SPAN, compute, generate, load, make_register, make_row

DOUBTS = {"doubtful": ["kind", "fee", "delay_hours"], "paper_keeps": ["kind", "delay_hours"]}
EVERYTHING = make_register({"doubtful": ["fee=2"]}, features={"party_graph": True, "reporting_threshold": 1})


def names(register):
    return [feature.name for feature in active_features(register)]


def test_the_paper_recipe_has_its_two_families():
    paper = make_register(recipe="paper")
    fields, aggregates = active_families(paper)
    assert (fields.name, len(aggregates.features(paper))) == ("report_fields", 60)
    assert "calendar_month" not in names(make_register())
    found = compute([make_row(0, SPAN.start, "a", "b")], register=paper)
    assert found["0#1"]["calendar_month"] == 7


@pytest.mark.parametrize(
    ("register", "kept"),
    [
        (make_register(DOUBTS), set()),
        (make_register(DOUBTS, recipe="paper"), {"input_kind", "delay_hours"}),
        (
            make_register(DOUBTS, without=["label"], outcomes={"unreviewed": "unknown"}),
            {"input_kind", "input_fee", "delay_hours"},
        ),
        (make_register({"doubtful": ["KIND"]}, without=["reported_at"]), {"input_fee"}),
    ],
)
def test_doubtful_inputs_are_out_while_the_register_holds_the_label(register, kept):
    assert {"input_kind", "input_fee", "delay_hours"} & set(names(register)) == kept


def test_a_masked_value_passes_for_one_that_its_type_of_reporter_files():
    register = make_register({"doubtful": ["kind=6062"]})
    filed = {"bank": ["0511"] * 6 + ["2300"] * 2 + ["6062"], "notary": ["1711"]}
    rows = [
        make_row(
            f"old {reporter} {n}", SPAN.start - timedelta(3), "a", "b", reporter_type=reporter, kind=kind
        )
        for reporter, kinds in filed.items()
        for n, kind in enumerate(kinds)
    ]
    rows += [
        make_row(f"{reporter} {n}", SPAN.start, "b", "c", n, reporter_type=reporter, kind="6062")
        for reporter in ("bank", "notary", "casino")
        for n in range(200)
    ]
    with load(rows) as connection:
        found = connection.sql(report_fields.FAMILY.query(register, SPAN)).df()
    drawn = found.groupby("reporter_type")["input_kind"].value_counts(normalize=True, dropna=False)
    assert drawn["notary"].to_dict() == {"1711": 1}
    assert drawn["bank"].to_dict() == pytest.approx({"0511": 0.75, "2300": 0.25}, abs=0.1)
    assert set(drawn["casino"].index) == {"0511", "2300", "1711"}


def test_no_feature_tells_a_masked_value_from_its_stand_in():
    register = make_register({"doubtful": ["kind=6062"]})
    history = [
        make_row(n, SPAN.start - timedelta(3), "a", "b", kind=k) for n, k in enumerate(["6062", "0511"])
    ]
    masked = compute([*history, make_row("it", SPAN.start, "b", "c", kind="6062")], register=register)
    common = compute([*history, make_row("it", SPAN.start, "b", "c", kind="0511")], register=register)
    assert masked == common


@pytest.mark.parametrize(
    ("doubtful", "followed"),
    [([], ["city", "kind"]), (["kind=6062"], ["city", None]), (["kind"], ["city", None])],
)
def test_a_chain_of_all_payments_stands_in_for_a_kind_that_is_hidden(doubtful, followed):
    register = make_register({"categorical": ["city", "kind"], "doubtful": doubtful})
    assert list(party_chains.FAMILY.settings(register)["chains"].values()) == followed


def test_a_dropped_column_reaches_no_feature():
    register = make_register({"sender_bank": "Bank"}, features={"drop": ["Bank", "kind", "hour"]})
    rows, events = generate(0)
    before = compute(rows, events, register)
    for item in (*rows, *events):
        item.sender_bank = item.kind = None
    assert compute(rows, events, register) == before
    assert "hour" not in names(register)
    assert "Left out: known_risk by bank_pair, since sender_bank is dropped or doubtful." in left_out(
        register
    )


def test_a_report_field_names_the_entry_that_drops_it():
    columns = {"reporter_type": "CFM_CODE"}
    for feature in active_families(make_register())[0].features(make_register(columns)):
        assert feature.name not in names(make_register(columns, features={"drop": [feature.raw_input]}))


def test_dropping_what_is_no_input_is_refused():
    with pytest.raises(Refusal, match=r"'knd', which is not an input.*kind"):
        active_families(make_register(features={"drop": ["knd"]}))


@pytest.mark.parametrize(
    ("without", "families", "sentence"),
    [
        (
            KEYS[:2],
            "report_fields rolling_aggregates known_risk",
            "party_flows, since sender is not mapped and",
        ),
        (
            KEYS[2:],
            "report_fields party_history party_flows party_chains known_risk",
            "aggregates by bank_pair",
        ),
        (
            ("label",),
            "report_fields rolling_aggregates party_history party_flows party_chains",
            "known_risk, since",
        ),
    ],
)
def test_a_family_without_its_roles_is_left_out(without, families, sentence):
    register = make_register(without=without)
    assert [family.name for family in active_families(register)] == families.split()
    assert any(sentence in said for said in left_out(register))
    assert list(compute([make_row(0, SPAN.start, "a", "b")], register=register)["0#1"]) == names(register)


def test_nothing_is_left_out_of_a_full_register():
    assert left_out(make_register()) == []


def test_hostile_and_colliding_names_are_harmless():
    columns = ['"; drop table labels; --', "Hour", "tick", "a-b", "a+b", "a.b.2", "{0}", "Город", "%"]
    register = make_register({"categorical": columns, "numeric": ["log_amount"], "doubtful": ["a-b=');--"]})
    stored = register.columns.categorical_inputs
    row = make_row(0, SPAN.start, "a", "b", log_amount=1e300, **dict(zip(stored, columns, strict=True)))
    further = dict.fromkeys(stored, pa.string()) | {"log_amount": pa.float64()}
    found = compute([row], register=register, further=further)["0#1"]
    assert list(found) == names(register)
    assert all(re.fullmatch(r"\w+", name) and name == name.lower() for name in found)
    assert [value for name, value in found.items() if name.startswith("input_")] == [*columns, None]
    assert found["hour"] == 0


@pytest.mark.parametrize("family", active_families(EVERYTHING), ids=lambda family: family.name)
def test_a_query_matches_its_declaration_and_can_be_traced(family):
    query = family.query(EVERYTHING, SPAN)
    declared = {f.name: "VARCHAR" if f.categorical else "FLOAT" for f in family.features(EVERYTHING)}
    with load([]) as connection:
        stages = family.prepare(connection, EVERYTHING, SPAN, 0)
        relation = connection.sql(query)
        assert (
            dict(zip(relation.columns, map(str, relation.types), strict=True))
            == {"row_key": "VARCHAR"} | declared
        )
        tables = [name for (name,) in connection.sql("show tables").fetchall()]
        traced = column_lineage(
            Task(*[None] * 6, stages).derivation(query),
            {name: connection.table(name).columns for name in tables},
        )
    assert [name for name in declared if not traced[name]] == []
    reads_labels = any(table == "labels" for origins in traced.values() for table, _ in origins)
    assert reads_labels == (family.label_lookback_days is not None)
    assert all(path.is_file() for path in family.sources)
    assert json.loads(json.dumps(family.settings(EVERYTHING))) == family.settings(EVERYTHING)


def test_the_declarations_load_no_heavy_library():
    code = (
        "import sys, aml_pipeline.features.reasons; print({'pandas', 'numpy', 'duckdb'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
