-- Count, sum, mean and maximum of the amounts in each window, for each grouping of banks and countries.
-- These groups are few and large, where sliding windows are slow. So a count or sum is a difference of
-- running totals, and a maximum is that of the window's first day, its whole days and its last day.
-- The running figures have no partitions, so DuckDB takes each in one pass over its sorted subquery.
{% import "register/features/macros.sql" as m %}
{% set day = m.ticks(1) %}
{# Ticks count from the year 1 here, so that days are whole before 1970 too. #}
{% macro tick(moment) %}epoch_us({{ moment }}) + {{ m.ticks(719162) }}{% endmacro %}
{# The largest amount so far in a member's day: each day is lifted above all that came before it. #}
{% macro days_largest(sign) -%}
{% set lift = "cast(%s(cast(member as bigint) * %d + tick // %s) as hugeint) * %d" % (sign, 2 ** 22, day, 2 ** 62) %}
cast(max(largest + {{ lift }}) over so_far - {{ lift }} as bigint)
{%- endmacro %}
{% set below_any_amount = -(2 ** 61) %}
{% set in_span = "tick >= " ~ tick(span.start | literal) %}
with reports as (
    select
        row_key,
        {{ tick("reported_at") }} as tick,
{% for key, roles in keys.items() %}
        case when {{ roles | join(" is not null and ") }} is not null then hash({{ roles | join(", ") }}) end as {{ key }}_key,
{% endfor %}
        {{ m.units("amount") }} as units
    from transactions
    where {{ m.within(span, windows | max) }}
),

{% for key in keys %}
{{ key }}_members as (
    select {{ key }}_key, cast(row_number() over () as integer) as member
    from (select distinct {{ key }}_key from reports where {{ in_span }}) as active
),

{{ key }}_instants as (
    select
        members.member,
        reports.tick,
        cast(count(*) as integer) as reports,
        sum(reports.units) as total,
        max(reports.units) as largest
    from reports
    inner join {{ key }}_members as members on reports.{{ key }}_key = members.{{ key }}_key
    group by members.member, reports.tick
),

-- Among the instants, a mark just before the first tick of each of their windows.
{{ key }}_marks as (
    select member, 2 * tick + 1 as place, 0 as days, reports, total, largest from {{ key }}_instants
{% for days in windows %}
    union all
    select
        member, 2 * (tick - {{ m.ticks(days) }} + 1) as place, {{ days }} as days,
        0 as reports, 0 as total, {{ below_any_amount }} as largest
    from {{ key }}_instants
    where {{ in_span }}
{% endfor %}
),

{{ key }}_backward as (
    select
        member,
        days,
        tick,
        cast(sum(reports) over so_far as bigint) - reports as reports_after,
        sum(total) over so_far - total as total_after,
        {{ days_largest("-") }} as largest_from
    from (
        select member, place >> 1 as tick, days, reports, total, largest
        from {{ key }}_marks
        order by member desc, place desc
    ) as sorted
    window so_far as (rows unbounded preceding)  -- noqa: PRS
),

{{ key }}_forward as (
    select member, tick, {{ days_largest("") }} as largest_until
    from (
        select member, tick, largest
        from {{ key }}_instants
        where tick >= {{ tick(span.start.date() | literal) }}
        order by member, tick
    ) as sorted
    window so_far as (rows unbounded preceding)  -- noqa: PRS
),

{{ key }}_days as (
    select member, tick // {{ day }} as report_day, max(largest) as largest
    from {{ key }}_instants
    group by member, tick // {{ day }}
),

{{ key }}_whole_days as (
    select
        members.{{ key }}_key,
        days.member,
{% for days in windows if days > 1 %}
        max(days.largest) over (
            partition by days.member order by days.report_day range between {{ days - 1 }} preceding and 1 preceding
        ) as largest_{{ days }}d,
{% endfor %}
        days.report_day
    from {{ key }}_days as days
    inner join {{ key }}_members as members on days.member = members.member
),

-- The marks of each window come in the order of their instants, so they pair up by position.
{{ key }}_windows as (
    select
{% for days in windows %}
{% set opening = "opening_%d" % days %}
{% set count = opening ~ ".reports_after - closing.reports_after" %}
{% set total = "cast(%s.total_after - closing.total_after as double) / 1e4" % opening %}
{% set between = ", whole_days.largest_%dd" % days if days > 1 else "" %}
        cast({{ count }} as float) as {{ key }}_count_{{ days }}d,
        cast({{ total }} as float) as {{ key }}_sum_{{ days }}d,
        cast({{ total }} / ({{ count }}) as float) as {{ key }}_mean_{{ days }}d,
        cast(greatest({{ opening }}.largest_from{{ between }}, forward.largest_until) / 1e4 as float) as {{ key }}_max_{{ days }}d,
{% endfor %}
        whole_days.{{ key }}_key,
        closing.tick
    from (select * from {{ key }}_backward where days = 0 and {{ in_span }}) as closing
{% for days in windows %}
    positional join (select * from {{ key }}_backward where days = {{ days }}) as opening_{{ days }}
{% endfor %}
    inner join {{ key }}_forward as forward on closing.member = forward.member and closing.tick = forward.tick
    inner join {{ key }}_whole_days as whole_days
        on closing.member = whole_days.member and closing.tick // {{ day }} = whole_days.report_day
),

{% endfor %}
aggregates as (
    select
        reports.row_key
{% for key in keys %}
        , {{ key }}_windows.* exclude ({{ key }}_key, tick)
{% endfor %}
    from reports
{% for key in keys %}
    left join {{ key }}_windows
        on reports.{{ key }}_key = {{ key }}_windows.{{ key }}_key and reports.tick = {{ key }}_windows.tick
{% endfor %}
    where reports.{{ in_span }}
)

{{ m.select_features(features, "aggregates", is_typed=true) }}
