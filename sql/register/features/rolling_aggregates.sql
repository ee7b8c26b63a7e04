-- Count, sum, mean and maximum of the amounts in each window, for each grouping of banks and countries.
-- These groups are few and large, where sliding windows are slow. So a count or sum is a difference of running
-- totals. For a maximum, time is cut into blocks of the window's length, so that a window is the end of one block
-- and the start of the next. The running figures have no partitions: DuckDB takes each in one pass over its sorted
-- subquery, and keeps that order, so the results pair up by position.
{% import "register/features/macros.sql" as m %}
{% set lookback = windows | max %}
{# Ticks count from the start of the look-back here, so that none is negative. #}
{% macro since(days=0) %}tick >= {{ m.ticks(lookback - days) }}{% endmacro %}
{# The largest amount so far in a member's block. Each block is lifted above all that came before it. #}
{% macro blocks_largest(days, sign="") -%}
{% set block = "%s(cast(member as bigint) * %d + tick // %s)" % (sign, 2 ** 22, m.ticks(days)) %}
{% set lifted = "cast(%s as hugeint) * %d + (units + %d)" % (block, 2 ** 62, 2 ** 61) %}
cast((cast(max({{ lifted }}) over so_far & {{ 2 ** 62 - 1 }} as bigint) - {{ 2 ** 61 }}) / 1e4 as float)
{%- endmacro %}
{% macro latest(value) %}last_value({{ value }} ignore nulls) over so_far{% endmacro %}
{% macro differs(next) %}coalesce({{ next }}(tick) over () <> tick or {{ next }}(member) over () <> member, true){% endmacro %}
{% set so_far = "window so_far as (rows unbounded preceding)  -- noqa: PRS" %}
-- The largest of an instant comes first, so that the instant's other rows see it.
with reports as (
    select *, cast(row_number() over () as integer) as report
    from (
        select
            row_key,
            epoch_us(reported_at) - epoch_us({{ span.start | literal }} - interval {{ lookback }} day) as tick,
{% for key, roles in keys.items() %}
            {{ m.key(*roles) }} as {{ key }}_key,
{% endfor %}
            {{ m.units("amount") }} as units
        from transactions
        where {{ m.within(span, lookback) }}
        order by tick asc, units desc
    ) as sorted
),

{% for key in keys %}
-- The rows that lack the key are member 0.
{{ key }}_members as (
    select {{ key }}_key, case when {{ key }}_key = 0 then 0 else cast(row_number() over () as integer) end as member
    from (select distinct {{ key }}_key from reports where {{ since() }}) as active
),

{{ key }}_forward as (
    select
{% for days in windows %}
        {{ blocks_largest(days) }} as largest_until_{{ days }}d,
{% endfor %}
        *
    from (
        select members.member, reports.report, reports.tick, reports.units
        from reports
        inner join {{ key }}_members as members on reports.{{ key }}_key = members.{{ key }}_key
        order by members.member, reports.report
    ) as sorted
    {{ so_far }}
),

{{ key }}_backward as (
    select
        *,
{% for days in windows %}
        {{ blocks_largest(days, "-") }} as largest_from_{{ days }}d,
{% endfor %}
        cast(row_number() over () as integer) as reports_from,
        sum(units) over so_far as total_from,
        {{ differs("lag") }} as ends_instant,
        {{ differs("lead") }} as starts_instant
    from (select * from {{ key }}_forward order by member desc, report desc) as sorted
    {{ so_far }}
),

{{ key }}_closing as (
    select
        report,
{% for days in windows %}
        case when member > 0 then largest_until_{{ days }}d end as largest_until_{{ days }}d,
{% endfor %}
        case when member > 0 then {{ latest("case when ends_instant then reports_from - 1 end") }} end as reports_after,
        case when member > 0 then {{ latest("case when ends_instant then total_from - units end") }} end as total_after
    from {{ key }}_backward
    where {{ since() }}
    {{ so_far }}
),

{% for days in windows %}
{% set block = m.ticks(2 * days) %}
-- Among the instants, a mark just before the first tick of each row's window. It reads the window's first instant.
{{ key }}_opening_{{ days }}d as (
    select
        reports_from,
        total_from,
        -- That instant may lie in the row's own block, whose end the row must not see.
        case when first_place // {{ block }} = place // {{ block }} then largest_from end as largest_from
    from (
        select
            place,
{% for name in ["reports_from", "total_from", "largest_from"] %}
            {{ latest(name) }} as {{ name }},
{% endfor %}
            {{ latest("case when reports_from is not null then place end") }} as first_place
        from (
            select member, 2 * tick + 1 as place, reports_from, total_from, largest_from_{{ days }}d as largest_from
            from {{ key }}_backward
            where starts_instant and {{ since(days) }}
            union all by name
            select member, 2 * (tick - {{ m.ticks(days) }} + 1) as place
            from {{ key }}_backward
            where {{ since() }}
            order by member desc, place desc
        ) as sorted
        {{ so_far }}
    ) as marked
    where place <> first_place
),

{% endfor %}
{{ key }}_windows as (
    select
{% for days in windows %}
{% set opening = "%s_opening_%dd" % (key, days) %}
{% set count = "(%s.reports_from - closing.reports_after)" % opening %}
{% set total = "cast(%s.total_from - closing.total_after as double) / 1e4" % opening %}
{% set early, late = opening ~ ".largest_from", "closing.largest_until_%dd" % days %}
        cast({{ count }} as float) as {{ key }}_count_{{ days }}d,
        cast({{ total }} as float) as {{ key }}_sum_{{ days }}d,
        cast({{ total }} / {{ count }} as float) as {{ key }}_mean_{{ days }}d,
        case when {{ early }} > {{ late }} then {{ early }} else {{ late }} end as {{ key }}_max_{{ days }}d{{ "," if not loop.last }}
{% endfor %}
    from {{ key }}_closing as closing
{% for days in windows %}
    positional join {{ key }}_opening_{{ days }}d
{% endfor %}
    order by closing.report
),

{% endfor %}
aggregates as (
    select *
    from (select row_key from reports where {{ since() }}) as spanned
{% for key in keys %}
    positional join {{ key }}_windows
{% endfor %}
)

{{ m.select_features(features, "aggregates", is_typed=true) }}
