-- Transactions by outcome: on each day before the alert, and in each ten seconds of the final burst.
with placed as (
{{ placed }}
),

ends as (
    select alert, min(seconds_before) as last_second
    from placed
    group by alert
),

counted as (
    select
        alerts.label,
        placed.is_burst,
        case
            when placed.is_burst then (placed.seconds_before - ends.last_second) // 10 * 10
            else least((placed.seconds_before + 86399) // 86400, 366)
        end as lag,
        count(*) as transactions
    from placed
    inner join alerts on placed.alert = alerts.number
    inner join ends on placed.alert = ends.alert
    group by 1, 2, 3
)

select * from counted
where is_burst or lag <= 365
order by lag
