-- The members' validation predictions of recent months. Where windows overlap, the newer month's count.
{% set lead = members[0] %}
with predictions as (
    select
        {{ lead }}."month",
        {{ lead }}.row_key,
        {{ lead }}.reported_at,
        {{ lead }}.label,
        {% for member in members %}
        {{ member }}.margin as {{ member }},
        {% endfor %}
        {{ lead }}.weight
    from {{ lead }}
    {% for member in members[1:] %}
    inner join {{ member }} on {{ lead }}."month" = {{ member }}."month" and {{ lead }}.row_key = {{ member }}.row_key
    {% endfor %}
),

windows as (
    select
        "month",
        min(min(reported_at)) over (
            order by "month" rows between 1 following and unbounded following
        ) as newer_window_opens
    from predictions
    group by "month"
),

pooled as (
    select predictions.*
    from predictions
    inner join windows on predictions."month" = windows."month"
    where windows.newer_window_opens is null or predictions.reported_at < windows.newer_window_opens
)

select * from pooled
order by reported_at, row_key
