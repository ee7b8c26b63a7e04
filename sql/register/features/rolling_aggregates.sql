-- Count, sum, mean and maximum of the amounts in each window, for each grouping of banks and countries.
{% import "register/features/macros.sql" as m %}
-- These groups are few and large, where sliding windows are slow. So a count or sum is a difference of
-- running totals, and a maximum is that of the window's first day, its whole days and its last day.
with reports as (
    select
        row_key,
        epoch_us(reported_at) as tick,
        cast(reported_at as date) as report_day,
{% for key, roles in keys.items() %}
        case when {{ roles | join(" is not null and ") }} is not null then hash({{ roles | join(", ") }}) end as {{ key }}_key,
{% endfor %}
        amount
    from transactions
    where {{ m.within(span, windows | max) }}
),

{% for key in keys %}
{{ key }}_instants as (
    select {{ key }}_key as member, report_day, tick, count(tick) as reports, sum(amount) as total, max(amount) as largest
    from reports
    where {{ key }}_key is not null
    group by {{ key }}_key, report_day, tick
),

{{ key }}_running as (
    select
        member,
        report_day,
        tick,
        reports,
        total,
        sum(reports) over so_far as reports_so_far,
        sum(total) over so_far as total_so_far,
        max(largest) over (partition by member, report_day order by tick rows unbounded preceding) as largest_until,
        max(largest) over (partition by member, report_day order by tick desc rows unbounded preceding) as largest_from
    from {{ key }}_instants
    window so_far as (partition by member order by tick rows unbounded preceding)
),

{{ key }}_whole_days as (
    select
        member,
{% for days in windows if days > 1 %}
        max(max(largest)) over {{ m.days_before("member", days - 1) }} as largest_{{ days }}d,
{% endfor %}
        report_day
    from {{ key }}_instants
    group by member, report_day
),

{% for days in windows %}
{{ key }}_{{ days }}d as (
    select
        closing.member,
        closing.tick,
        cast(closing.reports_so_far - opening.reports_so_far + opening.reports as double) as reports,
        cast(closing.total_so_far - opening.total_so_far + opening.total as double) as total,
        greatest(closing.largest_until, case when opening.report_day < closing.report_day then opening.largest_from end) as largest
    from (select *, tick - {{ m.ticks(days) }} as opens_after from {{ key }}_running where {{ m.since(span) }}) as closing
    asof inner join {{ key }}_running as opening on closing.member = opening.member and closing.opens_after < opening.tick
),

{% endfor %}
{% endfor %}
aggregates as (
    select
        reports.row_key
{% for key in keys %}
{% for days in windows %}
{% set step = key ~ "_" ~ days ~ "d" %}
        , {{ step }}.reports as {{ key }}_count_{{ days }}d
        , {{ step }}.total as {{ key }}_sum_{{ days }}d
        , {{ step }}.total / {{ step }}.reports as {{ key }}_mean_{{ days }}d
        , greatest({{ step }}.largest{% if days > 1 %}, {{ key }}_whole_days.largest_{{ days }}d{% endif %}) as {{ key }}_max_{{ days }}d
{% endfor %}
{% endfor %}
    from reports
{% for key in keys %}
    left join {{ key }}_whole_days
        on reports.{{ key }}_key = {{ key }}_whole_days.member and reports.report_day = {{ key }}_whole_days.report_day
{% for days in windows %}
{% set step = key ~ "_" ~ days ~ "d" %}
    left join {{ step }} on reports.{{ key }}_key = {{ step }}.member and reports.tick = {{ step }}.tick
{% endfor %}
{% endfor %}
    where {{ m.since(span, 0, "reports.tick") }}
)

{{ m.select_features(features, "aggregates") }}
