import duckdb
import pytest

from aml_pipeline.store.lineage import column_lineage

TABLES = """
create table pay (id int, bank text, paid date, amount int, "Сумма X" int, history struct(label bool)[]);
create table rate (bank text, since date, value int, detail struct(spread int));
"""

CASES = {
    "steps and stars": (
        """with a as (select * exclude (history) replace (amount * id as amount) from pay where paid is null),
        b as (select amount + "Сумма X" as "Total", "Total" * 2 as twice, 1 as one from a)
        select * from b order by twice""",
        {"Total": "pay.amount,pay.id,pay.Сумма X", "twice": "pay.amount,pay.id,pay.Сумма X", "one": ""},
    ),
    "named windows": (
        """select count(*) over by_bank as n, sum(amount) over recent as s from pay
        window by_bank as (partition by bank), recent as (by_bank order by paid), unused as (order by id)""",
        {"n": "pay.bank", "s": "pay.amount,pay.bank,pay.paid"},
    ),
    "asof join and struct": (
        """select p.amount * value as worth, r.detail.spread as a, detail.spread as b, {'k': p.id} as c
        from pay as p asof left join rate as r on p.bank = r.bank and p.paid >= r.since""",
        {"worth": "pay.amount,rate.value", "a": "rate.detail", "b": "rate.detail", "c": "pay.id"},
    ),
    "union by position": (
        """with legs as (select id as a, amount as b from pay union all select 0, 0
        union all (select value, 1 from rate)) select b, a from legs""",
        {"b": "pay.amount", "a": "pay.id,rate.value"},
    ),
    "union by name": (
        "select id, bank from pay union all by name select bank, value from rate",
        {"id": "pay.id", "bank": "pay.bank,rate.bank", "value": "rate.value"},
    ),
    "except": ("select bank from pay except select bank from rate", {"bank": "pay.bank"}),
    "lists": (
        """select u.entry.label as label, list_transform(history, lambda item: item.label) as labels
        from pay, unnest(pay.history) as u(entry)""",
        {"label": "pay.history", "labels": "pay.history"},
    ),
    "subqueries": (
        """select (select max(value) + p.amount from rate where rate.bank = p.bank) as best, l.v
        from (select * from pay) as p, lateral (select value + p.id as v from rate) as l""",
        {"best": "pay.amount,rate.value", "v": "pay.id,rate.value"},
    ),
    "whole row": (
        "with slim as (select id, amount from pay) select hash(slim) as digest from slim",
        {"digest": "pay.amount,pay.id"},
    ),
    "filter and using": (
        """select bank, count(*) filter (where amount > 0) as n
        from pay full join rate using (bank) group by all""",
        {"bank": "pay.bank,rate.bank", "n": "pay.amount,pay.bank,rate.bank"},
    ),
    "group keys": (
        "select count(*) as n, max(bank) filter (bank > '') over () as last from pay group by bank, paid",
        {"n": "pay.bank,pay.paid", "last": "pay.bank"},
    ),
    "step named as its table": (
        "with pay as (select amount as id from pay) select id from pay",
        {"id": "pay.amount"},
    ),
}


@pytest.fixture(scope="module")
def database():
    return duckdb.connect(config={"autoinstall_known_extensions": False}).execute(TABLES)


@pytest.mark.parametrize(("query", "expected"), CASES.values(), ids=CASES)
def test_lineage(database, query, expected):
    lineage = column_lineage(query, {table: database.table(table).columns for table in ("pay", "rate")})
    assert list(lineage) == database.sql(query).columns
    assert {name: ",".join(sorted(map(".".join, found))) for name, found in lineage.items()} == expected


def test_a_star_over_an_unknown_table_is_an_error():
    with pytest.raises(ValueError, match="mystery"):
        column_lineage("select * from mystery", {"pay": ["id"]})
