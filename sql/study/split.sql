-- The instants at which validation and test open. Rows of such an instant all go to the later part.
with numbered as (
    select
        reported_at,
        (row_number() over (order by reported_at) - 1) * 100 as place,
        count(*) over () as all_rows
    from transactions
),

split as (
    select
        min(reported_at) filter (where place >= {{ train_percent | literal }} * all_rows) as validation_start,
        min(reported_at) filter (where place >= {{ (100 - test_percent) | literal }} * all_rows) as test_start
    from numbered
)

select * from split
