"""`aml init` and the presets."""

from decimal import Decimal

import pytest

from aml_pipeline.errors import Refusal
from aml_pipeline.extracts.ingest import take_in
from aml_pipeline.extracts.starter import write_starter
from aml_pipeline.home import Home
from aml_pipeline_tests.extracts.registers import stored

PLAIN = "transaction_id,occurred_at,amount,sender,recipient,is_laundering"


def start(folder, text, encoding="utf-8", **options):
    (folder / "extract.csv").write_text(text, encoding=encoding)
    return write_starter(folder / "new" / "home", [folder / "extract.csv"], **options)


def taken_in(starter, columns):
    home = Home.open(starter.path.parent)
    assert take_in(home).refusals == ()
    return stored(home, columns)


def in_currencies(yen):
    rows = (f"{n},2024-03-01,{yen if n % 2 else 10},a,b,0,{'JPY' if n % 2 else 'USD'}\n" for n in range(2000))
    return f"{PLAIN},currency\n" + "".join(rows)


def test_a_plain_register_comes_out_ready(tmp_path):
    text = f'{PLAIN},type,"fate\nx = 1"\n1,2024-03-01,5,a,b,0,cash,x\n2,2024-05-31,6,b,a,1,wire,y\n'
    starter = start(tmp_path, text)
    register = Home.open(starter.path.parent).register
    assert (register.first_month, register.last_month) == ("2024-03", "2024-05")
    assert register.columns.categorical == ("type",)
    assert "# Not used: fate x = 1." in starter.path.read_text()
    assert taken_in(starter, "id, label") == [("1", False), ("2", True)]
    with pytest.raises(Refusal, match="exists already"):
        start(tmp_path, text)


def test_fm1_is_recognised_and_what_it_lacks_is_unmapped(tmp_path):
    starter = start(
        tmp_path,
        "MESS_ID;MESS_DATE;OPER_TRANS_DATE;MESS_OPER_STATUS_CODE;OPER_TENGE_AMOUNT;SELLER_MAINCODE;"
        "CUSTOMER_MAINCODE;SELLER_BANK_NAME;CFM_CODE;OPER_IDVIEW;OPER_SUSP\n"
        "7;03.04.2025 14:05;;3;1 234,50;50101300123;000000000000;АО «Қазақ Банкі»;61;311;1035\n",
        encoding="kz1048",
    )
    assert starter.preset == "fm1"
    columns = "occurred_at_missing, label, amount, sender, recipient, sender_bank, reporter_type"
    assert taken_in(starter, f"{columns}, OPER_IDVIEW, OPER_SUSP, MESS_REASON_CODE") == [
        (True, True, Decimal("1234.5"), "050101300123", None, "ао қазақ банкі", "061", "0311", "1035", None)
    ]


def test_amlworld_has_two_accounts_and_many_currencies(tmp_path):
    text = (
        "Timestamp,From Bank,Account,To Bank,Account,Amount Received,Receiving Currency,Amount Paid,"
        "Payment Currency,Payment Format,Is Laundering\n"
        "2022/09/01 00:20,010,8000E1230,03208,8000F4580,9.49,US Dollar,1000.00,Yen,Cheque,0\n"
        "2022/09/01 00:21,010,80045E123,03208,80045E123,0.000015,Bitcoin,0.000015,Bitcoin,Bitcoin,1\n"
    )
    assert taken_in(start(tmp_path, text), "amount, sender, recipient, sender_bank") == [
        (Decimal("0.1782"), "010/80045E123", "03208/80045E123", "010"),
        (Decimal("9.488"), "010/8000E1230", "03208/8000F4580", "010"),
    ]


def test_icij_has_banks_and_no_labels(tmp_path):
    starter = start(
        tmp_path,
        "id,filer_org_name_id,begin_date,originator_bank_id,originator_iso,beneficiary_bank_id,"
        'beneficiary_iso,number_transactions,amount_transactions\n1,f,"Mar 25, 2015",a,SGP,b,GBR,,5.5E7\n',
    )
    assert (starter.preset, starter.is_ready) == ("icij", True)
    assert "QUESTION" in starter.notices[0]
    assert taken_in(starter, "amount, label") == [(55_000_000, None)]


def test_several_currencies_are_asked_about(tmp_path):
    replies = {"amounts": "own", "JPY": "0.01", "USD": "1"}
    starter = start(tmp_path, in_currencies(yen=1000), ask=lambda question: replies[question.key])
    assert taken_in(starter, "distinct amount") == [(10,)]


def test_unanswered_currencies_stop_the_run(tmp_path):
    starter = start(tmp_path, in_currencies(yen=1000))
    assert not starter.is_ready
    with pytest.raises(Refusal, match="different currencies cannot be summed"):
        Home.open(starter.path.parent)


def test_amounts_that_are_plainly_converted_are_only_pointed_out(tmp_path):
    starter = start(tmp_path, in_currencies(yen=11))
    assert starter.is_ready
    assert "read as converted" in starter.notices[0]


def test_answers_settle_columns_dates_and_outcomes(tmp_path):
    text = "date,paid,from,to\n03/04/2024,5,a,b\n"
    answers = {}
    for key, answer in {"amount": "paid", "date_order": "day_first"}.items():
        with pytest.raises(Refusal, match=f"--answer {key}="):
            start(tmp_path, text, answers=answers)
        assert not (tmp_path / "new").exists()
        answers[key] = answer
    starter = start(tmp_path, text, answers=answers | {"unreviewed": "negative"})
    assert starter.first_month == "2024-04"
    assert Home.open(starter.path.parent).register.outcomes.unreviewed == "negative"


def test_the_positive_label_is_asked_for(tmp_path):
    text = f"{PLAIN}\n1,2024-03-01,5,a,b,clear\n2,2024-03-01,5,a,b,filed\n"
    starter = start(tmp_path, text, ask=lambda question: question.choices[1])
    assert taken_in(starter, "id, label") == [("1", False), ("2", True)]
