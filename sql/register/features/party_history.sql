-- What the sender, the recipient and their pair usually do, and how this row compares.
{% import "register/features/macros.sql" as m %}
{% set keys = {"sender": "sender", "recipient": "recipient", "pair": "sender, recipient"} %}
with reports as (
    select
        row_key,
        reported_at,
        epoch_us(reported_at) as tick,
        cast(reported_at as date) as report_day,
        amount,
        {{ m.party("sender") }} as sender,
        {{ m.party("recipient") }} as recipient
    from transactions
    where {{ m.within(span, 180) }}
),

{% for name, key in keys.items() %}
{% set known = key.replace(", ", " is not null and ") ~ " is not null" %}
{{ name }}_recent as (
    select
        row_key,
{% for days in [1, 7, 30] %}
        count(*) over last_{{ days }}d as count_{{ days }}d,
        sum(amount) over last_{{ days }}d as sum_{{ days }}d,
{% endfor %}
        max(amount) over last_7d as max_7d,
        max(amount) over last_30d as max_30d,
        tick - max(tick) over (partition by {{ key }} order by tick range between {{ m.ticks(30) }} preceding and 1 preceding) as gap
    from reports
    where {{ known }} and {{ m.within(span, 30) }}
    window
        last_1d as {{ m.last_days(key, 1) }},
        last_7d as {{ m.last_days(key, 7) }},
        last_30d as {{ m.last_days(key, 30) }}
    qualify {{ m.within(span) }}
),

{{ name }}_days as (
    select {{ key }}, report_day, count(*) as reports, sum(amount) as total, max(amount) as largest
    from reports
    where {{ known }}
    group by {{ key }}, report_day
),

{{ name }}_habit as (
    select
        {{ key }},
        report_day,
        coalesce(sum(reports) over earlier, 0) as reports,
        sum(total) over earlier as total,
        max(largest) over earlier as largest,
        report_day - min(report_day) over earlier as days_known
    from {{ name }}_days
    window earlier as (partition by {{ key }} order by report_day range between interval 179 day preceding and interval 1 day preceding)
    qualify report_day >= {{ span.start.date() | literal }}
),

{% endfor %}
history as (
    select
        reports.row_key
{% for name in keys %}
{% for days in [1, 7, 30] %}
        , {{ name }}_recent.count_{{ days }}d as {{ name }}_count_{{ days }}d
        , {{ name }}_recent.sum_{{ days }}d as {{ name }}_sum_{{ days }}d
{% endfor %}
        , {{ name }}_recent.max_7d as {{ name }}_max_7d
        , {{ name }}_recent.max_30d as {{ name }}_max_30d
        , {{ m.hours(name ~ "_recent.gap") }} as {{ name }}_idle_hours
        , {{ name }}_habit.reports as {{ name }}_count_180d
        , {{ name }}_habit.days_known as {{ name }}_days_known
        , {{ m.ratio("reports.amount", name ~ "_habit.total") }} * {{ name }}_habit.reports as {{ name }}_amount_to_mean
        , {{ m.ratio("reports.amount", name ~ "_habit.largest") }} as {{ name }}_amount_to_max
{% endfor %}
    from reports
{% for name, key in keys.items() %}
    left join {{ name }}_recent on reports.row_key = {{ name }}_recent.row_key
    left join {{ name }}_habit
        on reports.report_day = {{ name }}_habit.report_day
{% for part in key.split(", ") %}
        and reports.{{ part }} = {{ name }}_habit.{{ part }}
{% endfor %}
{% endfor %}
    where {{ m.within(span, 0, "reports.reported_at") }}
)

{{ m.select_features(features, "history") }}
