-- What the report itself says.
{% import "register/features/macros.sql" as m %}
{% set masked_inputs = inputs | selectattr("masked") | list %}
with reports as (
    select
        source.row_key,
{% for input in inputs %}
        source.{{ input.column | ident }} as {{ ("given_" ~ input.feature) | ident }},
{% endfor %}
        source.reported_at,
        cast(source.reported_at as date) as report_day,
{% if masked_inputs %}
        concat('type ', {{ "source.reporter_type" if by_reporter else "null" }}) as own_pool,
{% endif %}
        source.occurred_at,
        source.occurred_at_missing,
        cast(source.amount as double) as amount,
        source.sender_bank <> source.recipient_bank as cross_bank,
        source.sender_country <> source.recipient_country as cross_country
    from transactions as source
    where {{ m.within(span, 30 if masked_inputs else 0, "source.reported_at") }}
),

{% for input in masked_inputs %}
{% set given = ("given_" ~ input.feature) | ident %}
{% set n = loop.index %}
-- A null would mark a masked value as plainly as the value did, and so would a value that is unusual for
-- the reporter. So it is drawn from the 29 days before: from its type of reporter, or else from all.
daily_values_{{ n }} as (
    select coalesce(pools.pool, own_pool) as pool, report_day, {{ given }} as seen_value, count(*) as reports
    from reports
    cross join (select null as pool union all select 'all' as pool) as pools
    where not {{ m.is_among(given, input.masked, input.categorical) }}
    group by coalesce(pools.pool, own_pool), report_day, {{ given }}
),

recent_values_{{ n }} as (
    select seen.pool, days.report_day, seen.seen_value, sum(seen.reports) as reports
    from (select distinct report_day from reports) as days
    inner join daily_values_{{ n }} as seen
        on seen.report_day between days.report_day - 29 and days.report_day - 1
    group by seen.pool, days.report_day, seen.seen_value
),

-- Each value takes a stretch of 0 to 1 as long as its share.
shares_{{ n }} as (
    select
        pool,
        report_day,
        seen_value,
        (sum(reports) over (partition by pool, report_day order by seen_value nulls last) - reports)
            / sum(reports) over (partition by pool, report_day) as starts_at
    from recent_values_{{ n }}
),

draws_{{ n }} as (
    select
        row_key,
        report_day,
        own_pool,
        'all' as wide_pool,
        md5_number_lower(concat_ws(':', {{ input.feature | literal }}, epoch_us(reported_at), amount)) / pow(2, 64) as draw
    from reports
    where {{ m.is_among(given, input.masked, input.categorical) }} and {{ m.within(span) }}
),

stand_ins_{{ n }} as (
    select draws.row_key, case when own.pool is not null then own.seen_value else wide.seen_value end as seen_value
    from draws_{{ n }} as draws
{% for pool in ["own", "wide"] %}
    asof left join shares_{{ n }} as {{ pool }}
        on draws.{{ pool }}_pool = {{ pool }}.pool and draws.report_day = {{ pool }}.report_day and draws.draw >= {{ pool }}.starts_at
{% endfor %}
),

{% endfor %}
fields as (
    select
        reports.row_key,
{% for input in inputs %}
{% set given = "reports." ~ ("given_" ~ input.feature) | ident %}
{% set value %}
{% if input.masked %}
case when {{ m.is_among(given, input.masked, input.categorical) }} then stand_ins_{{ masked_inputs.index(input) + 1 }}.seen_value else {{ given }} end
{%- else %}
{{ given }}
{%- endif %}
{% endset %}
{% if input.categorical %}
        {{ value }} as {{ input.feature | ident }},
{% else %}
        case when abs({{ value }}) < 3e38 then {{ value }} end as {{ input.feature | ident }},
{% endif %}
{% endfor %}
        reports.amount,
        sign(reports.amount) * ln(1 + abs(reports.amount)) as log_amount,
        hour(reports.occurred_at) as "hour",
        isodow(reports.occurred_at) as "weekday",
        isodow(reports.occurred_at) >= 6 as weekend,
        month(reports.occurred_at) as calendar_month,
        case
            when not reports.occurred_at_missing
                then {{ m.hours("epoch_us(reports.reported_at) - epoch_us(reports.occurred_at)") }}
        end as delay_hours,
        reports.cross_bank,
        reports.cross_country
    from reports
{% for input in masked_inputs %}
    left join stand_ins_{{ loop.index }} on reports.row_key = stand_ins_{{ loop.index }}.row_key
{% endfor %}
    where {{ m.within(span, 0, "reports.reported_at") }}
)

{{ m.select_features(features, "fields") }}
