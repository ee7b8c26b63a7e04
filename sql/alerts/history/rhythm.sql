-- Volume and rhythm of the history before the final burst.
{% import "alerts/history/_macros.sql" as m %}
with moments as (
    select
        alert,
        list_sort(list(seconds_before)) as seconds
    from placed
    where not is_burst
    group by alert
),

steps as (
    select
        alert,
        unnest(seconds) as seconds_before,
        unnest(seconds[2:]) - unnest(seconds) as gap
    from moments
),

gaps as (
    select
        alert,
        count(*) as n,
        min(seconds_before) / {{ m.day }} as newest,
        max(seconds_before) / {{ m.day }} as oldest,
        sum(gap) / count(gap) as mean_gap,
        sum(gap * gap) / count(gap) as mean_square_gap,
        max(gap) as longest_gap
    from steps
    group by alert
),

days as (
    select alert, count(*) as n
    from placed
    where not is_burst
    group by alert, (seconds_before + {{ m.day - 1 }}) // {{ m.day }}
),

activity as (
    select alert, count(*) as active_days, max(n) as busiest
    from days
    group by alert
),

rhythm as (
    select
        alert,
        active_days as {{ m.name('rhythm', 'number of active days') }},
        n / active_days as {{ m.name('rhythm', 'transactions per active day') }},
        n / greatest(oldest, 1) as {{ m.name('rhythm', 'transactions per day') }},
        busiest as {{ m.name('rhythm', 'transactions on the busiest day') }},
        mean_gap / 3600 as {{ m.name('rhythm', 'mean gap in hours') }},
        sqrt(abs(mean_square_gap - mean_gap * mean_gap)) / 3600 as {{ m.name('rhythm', 'deviation of gaps in hours') }},
        longest_gap / 3600 as {{ m.name('rhythm', 'longest gap in hours') }},
        oldest as {{ m.name('rhythm', 'days since the first transaction') }},
        newest as {{ m.name('rhythm', 'days since the last transaction') }}
    from gaps
    inner join activity using (alert)
)

select * from rhythm
