import os
import subprocess
import sys

import pandas as pd
import pytest

from aml_pipeline.home import Home
from aml_pipeline.register.routine import daily_planner
from aml_pipeline_tests.homes import make_home
from aml_pipeline_tests.registers import (
    aml,
    aml_command,
    change_settings,
    deliver,
    query,
    register_home,
    register_rows,
    run_steps,
    stored_files,
)

ROWS = register_rows()


def test_a_run_ends_with_its_months_and_a_second_finds_nothing_to_do(home_copy, shared_folder):
    first = (shared_folder / "finished.txt").read_text()
    assert "warm-up" in first and "aml ui" in first and "DEBUG" not in first
    assert "Left out: rolling_aggregates by country_pair" in first
    assert "Nothing to do" in aml(home_copy, "run")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda home: deliver(home, ROWS.drop(columns="amount"), "a.csv"), "amount"),
        (lambda home: (home.root / "inbox" / "a.parquet").write_bytes(b"not parquet"), "a.parquet"),
        (lambda home: None, "Put an extract into"),
        (
            lambda home: (home.root / "aml.toml").write_text("[register]\nfirst_mnth = 1"),
            "register.first_month",
        ),
        (lambda home: (home.root / "aml.toml").write_text("[register"), "cannot be read"),
        (lambda home: (home.root / "aml.toml").unlink(), "aml init"),
    ],
)
def test_bad_input_gets_one_message_and_changes_nothing(tmp_path, spoil, message):
    home = register_home(tmp_path)
    spoil(home)
    before = sorted(tmp_path.rglob("*"))
    printed = aml(home, "run", expect=2)
    assert message in printed and printed.count("\n") == 1
    assert sorted(tmp_path.rglob("*")) == before


def test_a_refused_file_is_named_while_the_others_go_on(home_copy):
    deliver(home_copy, register_rows("2025-04-30", days=1, seed=1), "good.csv")
    deliver(home_copy, register_rows("2025-04-30", days=1, seed=2).assign(amount="n/a"), "bad.csv")
    assert "Error: bad.csv" in aml(home_copy, "run", "--only", "ingest", expect=2)
    assert len(query(home_copy, "from transactions")) == len(ROWS) + 30
    status = aml(home_copy, "status", "--check", expect=1)
    assert "Problem: bad.csv" in status and "The queue of 2025-04 is missing" in status
    assert "stale from labels" in status

    aml(home_copy, "withdraw", "good.csv")
    run_steps(home_copy, until="transactions")
    assert len(query(home_copy, "from transactions")) == len(ROWS)


def test_status_check_passes_on_a_sound_home_and_fails_on_an_overdue_file(home_copy):
    assert "3,600" in aml(home_copy, "status", "--check")
    live = change_settings(home_copy, register={"last_month": "2999-12"})
    assert "A file is overdue" in aml(live, "status", "--check", expect=1)


def test_status_check_fails_after_a_failed_run(home_copy):
    for model in (home_copy.store / "models").glob("2025-04-*/ensemble.json"):
        model.unlink()
    deliver(home_copy, register_rows("2025-04-30", days=1, seed=1), "day.csv")
    with pytest.raises(FileNotFoundError):
        run_steps(home_copy)
    assert "A run failed in scores for 2025-04" in aml(home_copy, "status", "--check", expect=1)


def test_explain_answers_from_the_record_even_after_a_refit(home_copy):
    issued = query(home_copy, "select * exclude (inputs) from issued_scores order by score desc")
    run_steps(change_settings(home_copy, models={"rounds": 5}), until="scores")
    for row, verdict in ((issued.iloc[0], "yes, by score"), (issued.iloc[-1], "no, it was below the cut")):
        printed = aml(home_copy, "explain", row["id"])
        assert verdict in printed and f"{row['score']:.6g}" in printed
        assert f"version {row['model_version']}," in printed
        assert f".csv, line {ROWS.index[ROWS['id'] == row['id']][0] + 2}" in printed
    assert "no issued score: warm-up" in aml(home_copy, "explain", ROWS["id"][0])
    assert "No row has the id" in aml(home_copy, "explain", "'; --", expect=2)


def test_score_gives_what_the_pipeline_would_and_changes_nothing(home_copy, tmp_path):
    rows = pd.concat([register_rows("2025-04-29", days=12, seed=1), ROWS.tail(5).assign(amount=9.0)])
    rows.to_csv(tmp_path / "new.csv", index=False)
    before = stored_files(home_copy)
    aml(home_copy, "score", tmp_path / "new.csv", "--out", tmp_path / "scores.csv")
    assert stored_files(home_copy) == before
    deliver(home_copy, rows, "new.csv")
    run_steps(home_copy, daily_planner, until="scores")
    expected = query(home_copy, "select id, score from scores").set_index("id")["score"][rows["id"]]
    written = pd.read_csv(tmp_path / "scores.csv")
    assert written["id"].tolist() == expected.index.tolist()
    assert written["score"].tolist() == pytest.approx(expected.tolist(), rel=1e-12)


def test_the_demo_never_writes_into_a_real_home(home_copy):
    before = stored_files(home_copy)
    assert "not a demo home" in aml(home_copy, "demo", expect=2)
    assert stored_files(home_copy) == before


def test_without_labels_the_graph_is_embedded_and_training_says_what_it_lacks(tmp_path):
    columns = {role: role for role in ("occurred_at", "amount", "sender_bank", "recipient_bank")}
    home = make_home(tmp_path, register={"first_month": "2025-01", "columns": columns})
    deliver(home, register_rows(days=20))
    assert "training needs labels" in aml(home, "run")
    assert len(query(home, "from bank_embeddings")) == 6


WATCHER = """
import os, sys
def watch(event, arguments):
    writes = event == "open" and isinstance(arguments[0], str) and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto"):
        os.write(2, f"NETWORK {arguments[1:]}\\n".encode())
    elif writes and not os.path.abspath(arguments[0]).startswith((sys.argv[-1], "/dev/")):
        os.write(2, f"WRITE {arguments[0]}\\n".encode())
sys.addaudithook(watch)
from aml_pipeline.cli import main
main()
"""


def test_init_then_run_sends_nothing_and_writes_only_inside_the_home(tmp_path):
    outside, root = tmp_path / "outside", tmp_path / "home"
    outside.mkdir()
    register_rows(days=62).to_csv(tmp_path / "register.csv", index=False)
    subprocess.run(
        [sys.executable, "-m", "aml_pipeline", "init", tmp_path / "register.csv", "--home", root], check=True
    )
    home = change_settings(
        Home.open(root),
        register={"label_delay_days": 14},
        compute={"threads": 1},
        models={"rounds": 10, "epochs": 1, "blend_trials": 5},
    )
    environment = {
        "PATH": os.environ["PATH"],
        "HOME": str(outside),
        "TMPDIR": str(outside),
        "PYTHONPATH": os.pathsep.join(sys.path),
    }
    command = [sys.executable, "-B", "-c", WATCHER, *aml_command(home, "run")[3:]]
    done = subprocess.run(command, cwd=outside, env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert list(outside.iterdir()) == []
    assert len(query(home, "from review_queue")) > 0
