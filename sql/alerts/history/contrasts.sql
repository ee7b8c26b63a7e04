-- The recent past against the whole history.
{% import "alerts/history/_macros.sql" as m %}
with history as (
    select
{% for days in (7, 30) %}
        {{ m.level('not is_burst and within_days <= %d' % days) }} as level_{{ days }},
        {{ m.share('within_days <= %d' % days, 'not is_burst') }} as share_{{ days }},
{% endfor %}
        {{ m.level('not is_burst') }} as overall_level,
        {{ m.level('is_burst') }} as burst_level,
        alert
    from totals
    group by alert
),

recent as (
    select
        alert,
        -- The level breaks ties in time, so that the order of the file plays no part.
        min_by(level, seconds_before * 1000000 + level, 10) as last_levels,
        count_if(level / 1e4 < burst_level) / count(burst_level) as burst_rank
    from placed
    inner join history using (alert)
    where not is_burst
    group by alert
),

contrasts as (
    select
        last_levels[1] / 1e4 as {{ m.name('contrasts', 'level of the last transaction') }},
        last_levels[1] / 1e4 - overall_level as {{ m.name('contrasts', 'level of the last transaction over the history') }},
        list_avg(last_levels) / 1e4 - overall_level as {{ m.name('contrasts', 'level of the last 10 over the history') }},
{% for days in (7, 30) %}
        level_{{ days }} - overall_level as {{ m.name('contrasts', 'level of the last %d days over the history' % days) }},
        share_{{ days }} as {{ m.name('contrasts', 'share of the history in the last %d days' % days) }},
{% endfor %}
        case when burst_level is not null then burst_rank end
            as {{ m.name('contrasts', 'share of the history below the level of the burst') }},
        alert
    from history
    inner join recent using (alert)
)

select * from contrasts
