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
-- A null would mark a masked value as plainly as the value did. It becomes the commonest value of the
-- 29 days before instead, which is null only where the column mostly is.
daily_values_{{ loop.index }} as (
    select report_day, {{ given }} as seen_value, count(*) as reports
    from reports
    where not {{ m.is_among(given, input.masked, input.categorical) }}
    group by report_day, {{ given }}
),

recent_values_{{ loop.index }} as (
    select days.report_day, seen.seen_value, sum(seen.reports) as reports
    from (select distinct report_day from reports) as days
    inner join daily_values_{{ loop.index }} as seen
        on seen.report_day between days.report_day - 29 and days.report_day - 1
    group by days.report_day, seen.seen_value
),

stand_ins_{{ loop.index }} as (
    select report_day, seen_value
    from recent_values_{{ loop.index }}
    qualify row_number() over (partition by report_day order by reports desc, seen_value nulls last) = 1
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
    left join stand_ins_{{ loop.index }} on reports.report_day = stand_ins_{{ loop.index }}.report_day
{% endfor %}
    where {{ m.within(span, 0, "reports.reported_at") }}
)

{{ m.select_features(features, "fields") }}
