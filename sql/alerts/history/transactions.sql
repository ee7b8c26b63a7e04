-- What the fitted families read of each transaction before the burst, ordered by its values alone.
{% import "alerts/history/_macros.sql" as m %}
with placed as (
{{ placed }}
),

coded as (
    select
        alert,
        cast(2 * kind + cast(is_incoming as tinyint) as tinyint) as cell,
        cast(level / 1e4 as float) as level,
        cast(case
{% for days in periods %}
            when seconds_before <= {{ days * m.day }} then {{ loop.index0 }}
{% endfor %}
            else {{ periods | length }}
        end as tinyint) as period
    from placed
    where not is_burst
)

select * from coded
order by alert, cell, level, period
