import os
import random
import shutil
import subprocess
import sys
from datetime import datetime

import pandas as pd
import pytest

from aml_pipeline.errors import Refusal
from aml_pipeline.extracts.contract import transaction_columns
from aml_pipeline.extracts.ingest import restore, take_in, withdraw
from aml_pipeline.extracts.ledger import Ledger, is_current, pending_files
from aml_pipeline.extracts.register import read_register_file
from aml_pipeline.home import Home
from aml_pipeline.reports.spreadsheet import write_csv, write_workbook
from aml_pipeline.store.engine import connect
from aml_pipeline_tests.extracts.registers import (
    HEADER,
    counts,
    deliver,
    digests,
    register_home,
    select,
    snapshot,
    stored,
)

JANUARY = ["1,2025-01-05,10,a,b,0", "1,2025-01-05,10,a,b,0", "2,2025-01-20,20,a,c,"]
FEBRUARY = ["3,2025-02-03,30,b,c,1"]


@pytest.fixture(scope="module")
def first_home(tmp_path_factory):
    home = register_home(tmp_path_factory.mktemp("first"))
    deliver(home, "first.csv", *JANUARY, *FEBRUARY)
    take_in(home)
    return home


@pytest.fixture
def home(first_home, tmp_path):
    """A copy of a home that has taken one file in. That it works shows that homes can be moved."""
    return Home.open(shutil.copytree(first_home.root, tmp_path / "ho[m]e'*"))


def test_months_have_the_contract_and_provenance(home):
    ledger = Ledger.load(home)
    assert {month: (s.rows, s.newest.day) for month, s in ledger.months.items()} == {
        "2025-01": (3, 20),
        "2025-02": (1, 3),
    }
    assert stored(home, "row_key, file")[:2] == [("1#1", "first.csv"), ("1#2", "first.csv")]
    assert stored(home, "line") == [(2,), (3,), (4,), (5,)]
    with ledger.months["2025-01"].path.open("rb") as file:
        assert list(pd.read_parquet(file)) == [*transaction_columns(home.register.columns), "file", "line"]


def test_digests_ignore_order_split_and_names(home, tmp_path):
    other = register_home(tmp_path / "other")
    deliver(other, "z*[1].csv", JANUARY[2])
    take_in(other)
    deliver(other, "a'?.csv", *FEBRUARY, *JANUARY[:2])
    take_in(other)
    assert digests(other) == digests(home)


def test_repeats_and_overlaps_change_nothing(home):
    before = Ledger.load(home).months
    shutil.copy(home.root / "inbox/first.csv", home.root / "inbox/copy.csv")
    deliver(home, "overlap.csv", *FEBRUARY, "4,2025-03-01,40,a,b,0")
    take_in(home)
    assert before.items() < Ledger.load(home).months.items()
    assert counts(home) == {"first.csv": (4, 4, 0, 0), "copy.csv": (4, 0, 4, 0), "overlap.csv": (2, 1, 1, 0)}


def test_a_correction_replaces_the_whole_message_across_months(home):
    old_bytes = (home.root / "inbox/first.csv").read_bytes()
    os.utime(deliver(home, "first.csv", "1,2025-03-01,11,a,b,0", "3,2025-03-02,30,b,c,1"), (0, 0))
    take_in(home)
    assert stored(home) == [("1", 11, False), ("2", 20, None), ("3", 30, True)]
    assert list(digests(home)) == ["2025-01", "2025-03"]
    corrected = digests(home)
    (home.root / "inbox/first.csv").write_bytes(old_bytes)
    assert take_in(home).accepted == ()
    assert digests(home) == corrected
    with pytest.raises(Refusal, match="by its hash"):
        withdraw(home, "first.csv")


def test_an_old_export_saved_again_undoes_no_correction(home):
    deliver(home, "correction.csv", "1,2025-01-05,11,a,b,1")
    assert "correction.csv replaces" in take_in(home).notices[0]
    corrected = stored(home, "*")
    deliver(home, "saved-again.csv", *FEBRUARY, *JANUARY)
    assert "since been corrected, in 2 of its rows" in take_in(home).notices[0]
    assert (stored(home, "*"), counts(home)["saved-again.csv"]) == (corrected, (4, 0, 4, 0))
    deliver(home, "march.csv", *JANUARY, "4,2025-03-01,40,a,b,0")
    take_in(home)
    assert stored(home)[:2] == [("1", 10, False)] * 2


def test_files_in_two_currencies_are_never_summed(home):
    for number, amount in enumerate(["$5", "5 USD", "5 €"]):
        deliver(home, f"{number}.csv", f"x{number},2025-03-01,{amount},a,b,0")
    (refusal,) = take_in(home).refusals
    assert "2.csv is refused: its amounts are in EUR, and those of 0.csv in USD" in refusal


def test_files_that_come_together_are_ordered_by_newest_time_then_name(tmp_path):
    home = register_home(tmp_path)
    deliver(home, "a.csv", "1,2025-01-05,1,a,b,0", "9,2025-01-09,1,a,b,0")
    deliver(home, "b.csv", "1,2025-01-05,2,a,b,0", "2,2025-01-05,2,a,b,0")
    deliver(home, "c.csv", "2,2025-01-05,3,a,b,0")
    take_in(home)
    assert stored(home, "id, file") == [("1", "a.csv"), ("2", "c.csv"), ("9", "a.csv")]


def test_a_changed_label_never_counts_from_before_it_was_delivered(home):
    deliver(home, "only-the-old-row.csv", "2,2025-01-20,20,a,c,1")
    take_in(home)
    deliver(home, "april.csv", "2,2025-01-20,20,a,c,0", "5,2025-04-09,1,a,b,0")
    take_in(home)
    assert [tuple(change.values()) for change in dict(stored(home, "id, label_history"))["2"]] == [
        (None, None),
        (True, datetime(2025, 2, 3)),
        (False, datetime(2025, 4, 9)),
    ]


def test_an_empty_label_erases_no_known_one(home):
    before = digests(home)
    deliver(home, "blank.csv", "3,2025-02-03,30,b,c,")
    take_in(home)
    assert digests(home) == before
    deliver(home, "corrected.csv", "3,2025-02-03,31,b,c,", "2,2025-01-20,20,a,c,0")
    take_in(home)
    deliver(home, "again.csv", "3,2025-02-03,31,b,c,1", "2,2025-01-20,21,a,c,")
    take_in(home)
    assert stored(home, "id, amount, label, len(label_history)")[2:] == [
        ("2", 21, False, 2),
        ("3", 31, True, 1),
    ]


def test_a_placeholder_is_no_country_but_namibia_is(tmp_path):
    home = register_home(tmp_path, {"sender_country": "country"})
    rows = [f"{n},2025-01-05,1,a,b,0,{name}" for n, name in enumerate(["-", "N/A", "unknown", "NA", "kz"])]
    deliver(home, "a.csv", *rows, header=f"{HEADER},country")
    take_in(home)
    assert [country for _, country in stored(home, "id, sender_country")] == [None, None, None, "NA", "KZ"]


@pytest.mark.parametrize("seed", range(2))
def test_random_deliveries_match_a_plain_model_and_a_rebuild(tmp_path, seed):
    rng, home, model, expected = random.Random(seed), register_home(tmp_path), {}, {}
    seen, reached = [], 0
    for number in range(5):
        messages = {
            str(id_): sorted(
                (rng.choice([1, 1, 1, 2]), rng.random() < 0.2) for _ in range(rng.choice([1, 1, 2]))
            )
            for id_ in rng.sample(range(12), 7)
        }
        rows = [f"{i},2025-0{m}-01,5,a,b,{flag}" for i, found in messages.items() for m, flag in found]
        deliver(home, f"{9 - number}.csv", *rng.sample(rows, len(rows)))
        take_in(home)
        newest = max(month for found in messages.values() for month, _ in found)
        heeded = {i: found for i, found in messages.items() if newest > reached or (i, found) not in seen}
        changed = sum(len(found) for id_, found in heeded.items() if model.get(id_) != found)
        expected[f"{9 - number}.csv"] = (len(rows), changed, len(rows) - changed, 0)
        model, seen, reached = model | heeded, [*seen, *messages.items()], max(reached, newest)
        assert stored(home, "id, month(reported_at), label") == sorted(
            (id_, *row) for id_, found in model.items() for row in found
        )
    assert counts(home) == expected
    step_by_step = digests(home), stored(home, "*")
    home = register_home(tmp_path, files={"max_columns": 99})
    take_in(home)
    assert (digests(home), stored(home, "*")) == step_by_step
    assert counts(home) == expected


def test_without_ids_identical_payments_stay_two(tmp_path):
    home = register_home(tmp_path, {"id": ""})
    deliver(home, "a.csv", *JANUARY)
    deliver(home, "b.csv", *JANUARY[:2], *FEBRUARY)
    take_in(home)
    assert len(set(stored(home, "id"))) == 4
    assert counts(home)["b.csv"] == (3, 1, 2, 0)


def test_a_refused_file_stops_no_other_and_is_named_until_it_goes(home):
    bad = deliver(home, "bad.csv", "7,someday,1,a,b,0")
    deliver(home, "good.csv", *(f"x{n},2025-03-01,1,a,b,0" for n in range(100)), "y,2025-03-01,,a,b,0")
    for name in ("notes.docx", "~$good.xlsx", ".hidden.csv"):
        deliver(home, name)
    first, again = take_in(home), take_in(home)
    assert ([entry.name for entry in first.accepted], again.accepted) == (["good.csv"], ())
    assert first.refusals == again.refusals
    assert "someday" in again.refusals[0]
    assert "someday" not in again.refused[0].safe
    assert [notice.split()[0] for notice in again.notices] == ["notes.docx"]
    assert counts(home)["good.csv"] == (101, 100, 0, 1)
    rejected = select(home, "file, line, reason", [Ledger.load(home).rejected_path])
    assert rejected == [("good.csv", 102, "column 'amount' is empty")]
    bad.unlink()
    assert take_in(home).refusals == ()


def test_a_first_intake_without_rows_leaves_no_store(tmp_path):
    home = register_home(tmp_path)
    with pytest.raises(Refusal, match="no rows to read"):
        take_in(home)
    deliver(home, "bad.csv", "1", header="other")
    with pytest.raises(Refusal, match="no column"):
        take_in(home)
    deliver(home, "header-only.csv")
    with pytest.raises(Refusal, match="no column"):
        take_in(home)
    assert not home.store.exists()


def test_a_new_mapping_rereads_files_that_have_left_the_inbox(home):
    (home.root / "inbox/first.csv").unlink()
    before = snapshot(home.store)
    with pytest.raises(Refusal, match=r"first\.csv.*accepted before.*no column 'sum'"):
        take_in(register_home(home.root, {"amount": "sum"}))
    assert snapshot(home.store) == before
    swapped = register_home(home.root, {"sender": "to", "recipient": "from"})
    assert not is_current(swapped)
    take_in(swapped)
    assert stored(swapped, "id, sender")[-1] == ("3", "c")


def test_a_setting_lets_a_refused_file_in(home):
    deliver(home, "unclear.csv", "8,03/04/2025,1,a,b,0")
    assert "date_order" in take_in(home).refusals[0]
    assert take_in(register_home(home.root, files={"date_order": "day_first"})).refusals == ()
    assert "2025-04" in digests(home)


def test_withdrawing_brings_the_earlier_version_back(home):
    before = digests(home)
    deliver(home, "wrong.csv", "1,2025-03-01,99,a,b,1")
    take_in(home)
    after = digests(home)
    withdraw(home, "wrong.csv")
    assert take_in(home).notices == ("wrong.csv is not read: it was withdrawn.",)
    assert digests(home) == before != after
    restore(home, "wrong.csv")
    assert digests(home) == after
    with pytest.raises(Refusal, match="No accepted file"):
        withdraw(home, "other.csv")


def test_pending_files_wait_until_they_have_settled(home):
    take_in(home)
    assert is_current(home)
    path = deliver(home, "new.csv", *FEBRUARY)
    assert (pending_files(home), pending_files(home, settle_seconds=600)) == ([path], [])
    assert take_in(home, settle_seconds=600).accepted == ()
    assert not is_current(home)


def test_negative_values_are_those_of_the_first_intake(tmp_path):
    home = register_home(tmp_path, {"positive": ["SAR"]})
    deliver(home, "a.csv", "1,2025-01-01,1,a,b,sar", "2,2025-01-01,1,a,b,closed")
    take_in(home)
    deliver(home, "b.csv", "3,2025-01-02,1,a,b,SAR filed")
    assert "not seen before" in take_in(home).refusals[0]
    assert stored(home, "label") == [(False,), (True,)]


def test_hostile_and_colliding_names_stay_names(tmp_path):
    names = ["'; --", "<script>", "=1+1", 'a"b', "{{ x }}", "Label", "line", "fault", "typed"]
    home = register_home(tmp_path, {"categorical": [*names, "from"], "numeric": ["c0"]})
    titles = ",".join('"' + name.replace('"', '""') + '"' for name in names)
    deliver(home, "a.csv", f"{FEBRUARY[0]},1,2,3,4,5,6,7,8,9,0.5", header=f"{HEADER},{titles},c0")
    take_in(home)
    assert home.register.columns.categorical_inputs == (*names[:5], "input_Label", "input_line", *names[7:])
    assert stored(home, "*")[0][-12:] == (*"123456789", 0.5, "a.csv", 2)


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"numeric": ["FLAG"]}, "is the label"),
        ({"sender": ""}, "map sender"),
        ({"amount_currency": "c"}, "rates"),
    ],
)
def test_unsafe_mappings_are_refused(tmp_path, columns, cause):
    with pytest.raises(Refusal, match=cause):
        register_home(tmp_path, columns)


def test_a_file_to_score_needs_no_label_and_stores_nothing(tmp_path):
    home = register_home(tmp_path, {"reported_at": "filed"})
    path = deliver(home, "new.csv", "1,,5,a,b,2025-02-01", header="id,when,amount,from,to,filed")
    with connect(home) as connection:
        read_register_file(connection, home, path, "found")
        rows = connection.execute("select occurred_at, occurred_at_missing, label from found").fetchall()
    assert rows == [(datetime(2025, 2, 1), True, None)]
    assert not home.store.exists()


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_the_review_workbook_is_an_outcomes_file(home, suffix):
    home = register_home(home.root, outcomes={})
    deliver(
        home, "early.csv", "3,N,2025-02-10", "2,0,2025-03-02", header="id,label,decided_at", inbox="outcomes"
    )
    take_in(home)
    february = Ledger.load(home).outcome_months["2025-02"]
    review = pd.DataFrame(
        {
            "rank": [1, 2, 3, 4, 5],
            "id": ["=1", "=1", "2", "3", "4"],
            "verdict": ["Not suspicious", "suspicious", "suspicious", None, None],
            "decided_at": pd.to_datetime(["2025-03-02"] * 3 + [None] * 2),
        }
    )
    path = home.root / f"outcomes/review.{suffix}"
    write_csv(path, review) if suffix == "csv" else write_workbook(path, review, sheet="Queue", notes=["id"])
    take_in(home)
    months = Ledger.load(home).outcome_months
    assert months["2025-02"] == february
    assert select(home, "id, label", [months["2025-03"].path]) == [("2", True), ("=1", True)]
    assert counts(home)[path.name] == (3, 2, 1, 0)


def test_the_ledger_is_light():
    check = "import sys, aml_pipeline.extracts.ledger; assert not {'duckdb', 'pyarrow'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)
