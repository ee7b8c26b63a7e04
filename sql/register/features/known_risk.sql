-- Positives among the labels that were known before the row's day.
{% import "register/features/macros.sql" as m %}
with reports as (
    select row_key, cast(reported_at as date) as report_day, amount, sender, recipient,
        sender_bank, recipient_bank, sender_country, recipient_country, reporter_type
    from transactions
    where {{ m.within(span) }}
),

events as (
    select label, cast(known_at as date) as known_day, amount, sender, recipient,
        sender_bank, recipient_bank, sender_country, recipient_country, reporter_type,
        lead(cast(known_at as date), 1, date '9999-01-01') over (partition by row_key order by known_at) as last_day
    from labels
    where {{ m.within(span, 180, "known_at") }}
),

{% for name, (row_roles, event_roles) in keys.items() %}
{{ name }}_days as (
    select {{ event_roles | join(", ") }}, known_day, last_day, count(label) as known, count(*) filter (where label) as positives
    from events
    group by {{ event_roles | join(", ") }}, known_day, last_day
    qualify max(count(*) filter (where label)) over (partition by {{ event_roles | join(", ") }}) > 0
),

{{ name }}_risk as (
    select
{% for role in row_roles %}
        wanted.{{ role }},
{% endfor %}
        wanted.report_day,
{% for days in [7, 30, 180] %}
        sum(days.positives) filter (where wanted.report_day - days.known_day <= {{ [days, 179] | min }}) as positives_{{ days }}d,
        sum(days.known) filter (where wanted.report_day - days.known_day <= {{ [days, 179] | min }}) as known_{{ days }}d,
{% endfor %}
        wanted.report_day - max(days.known_day) filter (where days.positives > 0) as days_since
    from (select distinct {{ row_roles | join(", ") }}, report_day from reports) as wanted
    inner join {{ name }}_days as days
        on wanted.report_day between days.known_day + 1 and least(days.known_day + 179, days.last_day)
{% for role in row_roles %}
        and wanted.{{ role }} = days.{{ event_roles[loop.index0] }}
{% endfor %}
    group by {% for role in row_roles %}wanted.{{ role }}, {% endfor %}wanted.report_day
),

{% endfor %}
risks as (
    select reports.row_key
{% for name, (row_roles, _) in keys.items() %}
{% set known = "reports." ~ row_roles | join(" is not null and reports.") ~ " is not null" %}
{% for days in [7, 30, 180] %}
        , case when {{ known }} then coalesce({{ name }}_risk.positives_{{ days }}d, 0) end as {{ name }}_positives_{{ days }}d
        , case when {{ known }} then coalesce({{ name }}_risk.positives_{{ days }}d / ({{ name }}_risk.known_{{ days }}d + 1), 0) end as {{ name }}_rate_{{ days }}d
{% endfor %}
        , {{ name }}_risk.days_since as {{ name }}_days_since_positive
{% endfor %}
    from reports
{% for name, (row_roles, _) in keys.items() %}
    left join {{ name }}_risk on reports.report_day = {{ name }}_risk.report_day
{% for role in row_roles %}
        and reports.{{ role }} = {{ name }}_risk.{{ role }}
{% endfor %}
{% endfor %}
)

{{ m.select_features(features, "risks") }}
