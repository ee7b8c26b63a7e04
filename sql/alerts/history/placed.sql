-- The transactions that each alert may know of, as small numbers, with the final burst marked.
{% import "alerts/history/_macros.sql" as m %}
with ends as (
    select
        alerts.id,
        cast(alerts.number as integer) as alert,
        alerts.date,
        list_reverse_sort(flatten(list(survey.latest))) as latest
    from alerts
    inner join survey on alerts.id = survey.alert_id
    where not survey.is_late
    group by alerts.id, alerts.number, alerts.date
),

bounds as (
    select
        id,
        alert,
        epoch_us(date) as raised_us,
        latest[1] as last_at,
        latest[1] - to_minutes({{ burst_minutes | literal }}) as burst_from,
        coalesce(latest[{{ burst_size | literal }}] >= latest[1] - to_minutes({{ burst_minutes | literal }}), false) as has_burst
    from ends
),

placed as (
    select
        bounds.alert,
        (bounds.raised_us - epoch_us(alert_history.occurred_at)) // 1000000 as seconds_before,
        bounds.has_burst and alert_history.occurred_at >= bounds.burst_from as is_burst,
        alert_history.is_incoming,
        cast(case
{% for type in layout.types %}
            when alert_history.type = {{ type | literal }} then {{ loop.index0 }}
{% endfor %}
            when true then {{ layout.types | length }}
        end as tinyint) as kind,
        alert_history.amount,
{% set amount = 'cast(alert_history.amount as double)' %}
        cast(1e4 * greatest(-30, least(30,
            {{ amount if layout.is_index else 'sign(%s) * ln(1 + abs(%s))' % (amount, amount) }}
        )) as integer) as level
    from alert_history
    inner join bounds on alert_history.alert_id = bounds.id
    where alert_history.occurred_at <= bounds.last_at
)

select * from placed
