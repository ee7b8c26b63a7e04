-- Volume and rhythm of the history before the final burst.
{% import "alerts/history/_macros.sql" as m %}
{# Alert and time as one number, which sorts fastest. A row may follow its alert's midnight by a day. #}
{% set bits = 36 %}
with moments as (
    select cast(alert as bigint) * {{ 2 ** bits }} + seconds_before + {{ m.day }} as moment
    from placed
    where not is_burst
    order by moment
),

steps as (
    select
        moment >> {{ bits }} as alert,
        (moment & {{ 2 ** bits - 1 }}) - {{ m.day }} as seconds_before,
        case when previous >> {{ bits }} = moment >> {{ bits }} then moment - previous end as gap
    from (select moment, lag(moment) over () as previous from moments) as pairs
),

gaps as (
    select
        alert,
        count(*) as n,
        min(seconds_before) / {{ m.day }} as newest,
        max(seconds_before) / {{ m.day }} as oldest,
        sum(gap) / count(gap) as mean_gap,
        sum(gap * gap) / count(gap) as mean_square_gap,
        max(gap) as longest_gap,
        -- As many pairs would share a day if the transactions fell at random over the history.
        count(*) * (count(*) - 1) / (1 + (max(seconds_before) - min(seconds_before)) / {{ m.day }}) as chance_pairs
    from steps
    group by alert
),

days as (
    select
        alert,
        (seconds_before + {{ m.day - 1 }}) // {{ m.day }} as days_before,
        count(*) as n,
        count(*) filter (where is_incoming) as incoming
    from placed
    where not is_burst
    group by 1, 2
),

weeks as (
    select
        alert,
        sum(n) as n,
        count(*) as active_days,
        count(*) filter (where n > 1) as busy_days,
        sum(n * (n - 1)) as pairs,
        max(n) as busiest,
        max(incoming) as most_incoming,
        max(n - incoming) as most_outgoing
    from days
    group by alert, days_before // 7
),

activity as (
    select
        alert,
        sum(active_days) as active_days,
        sum(busy_days) as busy_days,
        sum(pairs) as same_day_pairs,
        max(busiest) as busiest,
        max(most_incoming) as most_incoming,
        max(most_outgoing) as most_outgoing,
        max(n) as busiest_week,
        max(n) / (sum(n) / count(*)) as peak
    from weeks
    group by alert
),

rhythm as (
    select
        alert,
        active_days as {{ m.name('rhythm', 'number of active days') }},
        n / active_days as {{ m.name('rhythm', 'transactions per active day') }},
        n / greatest(oldest, 1) as {{ m.name('rhythm', 'transactions per day') }},
        busiest as {{ m.name('rhythm', 'transactions on the busiest day') }},
        most_incoming as {{ m.name('rhythm', 'most receipts on one day') }},
        most_outgoing as {{ m.name('rhythm', 'most payments on one day') }},
        busy_days / active_days as {{ m.name('rhythm', 'share of active days with several transactions') }},
        (same_day_pairs + 1) / (chance_pairs + 1) as {{ m.name('rhythm', 'bunching on single days, against chance') }},
        (same_day_pairs - chance_pairs) / sqrt(chance_pairs + 1) as {{ m.name('rhythm', 'strength of bunching on single days') }},
        busiest_week as {{ m.name('rhythm', 'transactions in the busiest week') }},
        peak as {{ m.name('rhythm', 'busiest week over the mean active week') }},
        mean_gap / 3600 as {{ m.name('rhythm', 'mean gap in hours') }},
        sqrt(abs(mean_square_gap - mean_gap * mean_gap)) / 3600 as {{ m.name('rhythm', 'deviation of gaps in hours') }},
        longest_gap / 3600 as {{ m.name('rhythm', 'longest gap in hours') }},
        oldest as {{ m.name('rhythm', 'days since the first transaction') }},
        newest as {{ m.name('rhythm', 'days since the last transaction') }}
    from gaps
    inner join activity using (alert)
)

select * from rhythm
