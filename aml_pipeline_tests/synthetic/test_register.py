import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

from aml_pipeline.errors import Refusal
from aml_pipeline.extracts.ingest import take_in
from aml_pipeline.synthetic.register import write_register
from aml_pipeline_tests.homes import make_home

STATE = "MESS_OPER_STATUS_CODE"
TIME_FORMAT = "%d.%m.%Y %H:%M:%S"


def read(paths):
    rows = pd.concat({path.stem: pd.read_csv(path, dtype=str) for path in paths}, names=["file", None])
    return rows.reset_index("file").reset_index(drop=True)


@pytest.fixture(scope="module")
def year(tmp_path_factory):
    return read(write_register(tmp_path_factory.mktemp("register")))


def delay_hours(rows):
    reported, occurred = (
        pd.to_datetime(rows[name], format=TIME_FORMAT) for name in ("MESS_DATE", "DATE_OPER")
    )
    return (reported - occurred) / pd.Timedelta(hours=1)


def test_it_has_the_proportions_of_the_paper(year):
    positives = year[year[STATE] == "3"]
    edges = year[["SELLER_BANK_CODE", "CUSTOMER_BANK_CODE"]].drop_duplicates()

    assert year.drop(columns="file").shape == (175_683, 80)
    assert year.isna().all().sum() == 43
    assert len(positives) == 305
    assert positives.groupby("file").size().iloc[7:].between(11, 45).all()
    assert (positives["SELLER_BANK_COUNTRY"] != positives["CUSTOMER_BANK_COUNTRY"]).all()
    assert edges.stack().nunique() == 5_475
    assert len(edges) == pytest.approx(10_721, rel=0.02)
    assert year["SELLER_BANK_CODE"].value_counts(normalize=True).head(10).sum() > 0.5


def test_it_has_the_forms_of_the_export(year):
    assert (year["file"] == "synthetic-fm1-2025-" + year["MESS_DATE"].str[3:5]).all()
    assert set(year[STATE]) == {"1", "2", "3", "4"}
    assert (year["DATE_OPER"].isna() == (year[STATE] == "4")).all()
    assert delay_hours(year.iloc[::20]).min() >= 0
    assert year["OPER_TENGE_AMOUNT"].str.fullmatch(r"\d+\.\d\d").all()
    identifiers = year["SELLER_MAINCODE"]
    assert identifiers.dropna().str.fullmatch(r"\d\d[2-9]\d{9}").all()
    assert identifiers.str.startswith("00").any()
    assert (identifiers.isna() <= (year["SELLER_BANK_COUNTRY"] != "KZ")).all() and identifiers.isna().any()
    assert year.groupby("SELLER_BANK_CODE")["SELLER_BANK_NAME"].nunique().max() == 5
    assert year["MESS_ID"].duplicated().mean() == pytest.approx(0.03, abs=0.001)
    assert year[["MESS_ID", "file", "MESS_DATE", STATE]].drop_duplicates()["MESS_ID"].is_unique


def test_the_doubtful_columns_hint_at_the_label(year):
    label = year[STATE] == "3"
    for hint in (
        year["OPER_SUSP"].notna(),
        year["OPER_DIFFICULTIES"].notna(),
        year["MESS_REASON_CODE"] != "1",
        year["OPER_IDVIEW"] == "6062",
    ):
        assert 3 * label.mean() < label[hint].mean() < 0.2
    sample = year[(label | (year.index % 20 == 0)) & year["DATE_OPER"].notna()]
    assert 0.7 < roc_auc_score(label[sample.index], -delay_hours(sample)) < 0.95


def best_precision(groups, label):
    """Average precision on every other row, by each group's rate of positives in the rest."""
    known, held = slice(0, None, 2), slice(1, None, 2)
    size = groups.max() + 1
    rates = np.bincount(groups[known], label[known], size) / (np.bincount(groups[known], minlength=size) + 5)
    return average_precision_score(label[held], rates[groups[held]])


def test_no_single_column_or_range_gives_the_label_away(year):
    label = (year[STATE] == "3").to_numpy()
    precisions = {}
    for name, column in year.dropna(axis=1, how="all").items():
        values, distinct = pd.factorize(column, sort=True, use_na_sentinel=False)
        ranges = values * 500 // len(distinct)
        precisions[name] = max(best_precision(values, label), best_precision(ranges, label))

    assert precisions.pop(STATE) == 1
    assert {name for name, precision in precisions.items() if precision > 0.35} == set(), precisions


@pytest.mark.parametrize("rows", [1_000, 7_777])
def test_a_small_register_has_its_rows_and_positives_in_every_month(tmp_path, rows):
    small = read(write_register(tmp_path, rows, seed=rows))

    by_month = (small[STATE] == "3").groupby(small["file"]).sum()
    assert len(small) == rows
    assert (len(by_month), by_month.sum()) == (12, 120)
    assert by_month.min() >= 4


def test_the_seed_fixes_the_bytes(tmp_path):
    def content(name, seed):
        return [path.read_bytes() for path in write_register(tmp_path / name, 1_000, seed)]

    assert content("first", 1) == content("again", 1) != content("other", 2)


def test_too_few_rows_are_refused(tmp_path):
    with pytest.raises(Refusal, match="at least 1,000"):
        write_register(tmp_path, 999)


def test_the_fm1_preset_takes_in_every_row(tmp_path):
    home = make_home(tmp_path, register={"preset": "fm1", "first_month": "2025-01"})
    for path in write_register(home.root / "inbox", 3_000)[1:]:
        path.unlink()

    (january,) = take_in(home).accepted

    assert (january.accepted, january.rejected) == (3_000 * 31 // 365, 0)
