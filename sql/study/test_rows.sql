-- Every row of the test part, with its newest label and the facts that the report compares.
with test_rows as (
    select
        labelled_rows.row_key,
        labelled_rows.label,
        labelled_rows."day",
        labelled_rows.party,
        labelled_rows.amount,
        date_trunc('week', labelled_rows.reported_at) as report_week,
        case
            when not transactions.occurred_at_missing
                then epoch(transactions.reported_at - transactions.occurred_at) / 3600
        end as delay_hours,
        cast(transactions.sender_bank != transactions.recipient_bank as double) as cross_bank,
        cast(transactions.sender_country != transactions.recipient_country as double) as cross_country
    from labelled_rows
    inner join transactions on labelled_rows.row_key = transactions.row_key
    where labelled_rows.reported_at >= {{ split.test_start | literal }}
)

select * from test_rows
order by row_key
