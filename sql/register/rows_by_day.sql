-- How many rows each day of a span has. A day without any is absent.
with rows_by_day as (
    select
        cast(reported_at as date) as report_day,
        count(*) as row_count
    from transactions
    where reported_at >= {{ span.start | literal }} and reported_at < {{ span.end | literal }}
    group by cast(reported_at as date)
)

select * from rows_by_day
order by report_day
