-- Count, sum, mean and maximum of the amounts in each window, for each grouping of banks and countries.
{% import "register/features/macros.sql" as m %}
with reports as (
    select
        row_key,
        reported_at,
        epoch_us(reported_at) as tick,
        amount,
        sender_bank,
        recipient_bank,
        sender_country,
        recipient_country,
        reporter_type
    from transactions
    where {{ m.within(span, windows | max) }}
),

{% for key, roles in keys.items() %}
by_{{ key }} as (
    select
        row_key
{% for days in windows %}
        , count(tick) over last_{{ days }}d as count_{{ days }}d
        , sum(amount) over last_{{ days }}d as sum_{{ days }}d
        , max(amount) over last_{{ days }}d as max_{{ days }}d
{% endfor %}
    from reports
    where {{ roles | join(" is not null and ") }} is not null
    window
{% for days in windows %}
        last_{{ days }}d as {{ m.last_days(roles | join(", "), days) }}{{ "" if loop.last else "," }}
{% endfor %}
    qualify {{ m.within(span) }}
),

{% endfor %}
aggregates as (
    select
        reports.row_key
{% for key in keys %}
{% for days in windows %}
{% for statistic in ["count", "sum", "max"] %}
        , by_{{ key }}.{{ statistic }}_{{ days }}d as {{ key }}_{{ statistic }}_{{ days }}d
{% endfor %}
        , cast(by_{{ key }}.sum_{{ days }}d as double) / by_{{ key }}.count_{{ days }}d as {{ key }}_mean_{{ days }}d
{% endfor %}
{% endfor %}
    from reports
{% for key in keys %}
    left join by_{{ key }} on reports.row_key = by_{{ key }}.row_key
{% endfor %}
    where {{ m.within(span, 0, "reports.reported_at") }}
)

{{ m.select_features(features, "aggregates") }}
