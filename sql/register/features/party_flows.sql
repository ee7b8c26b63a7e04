-- Money in and out of both ends, and their new counterparties.
{% import "register/features/macros.sql" as m %}
with reports as (
    select
        row_key,
        reported_at,
        epoch_us(reported_at) as tick,
        amount,
        {{ m.party("sender") }} as sender,
        {{ m.party("recipient") }} as recipient
    from transactions
    where {{ m.within(span, 180) }}
),

edges as (
    select sender, recipient, tick, count(*) as reports, sum(amount) as total
    from reports
    group by sender, recipient, tick
),

contacts as (
    select sender, recipient, tick, reports, total,
        cast(sender is not null and recipient is not null and coalesce(tick - lag(tick) over (partition by sender, recipient order by tick) >= {{ m.ticks(120) }}, true) as integer) as is_new
    from edges
    qualify tick >= epoch_us({{ span.start | literal }}) - {{ m.ticks(30) }}
),

legs as (
    select sender as party, tick, 0 as in_count, 0 as in_sum, 0 as new_in, reports as out_count, total as out_sum, is_new as new_out
    from contacts where sender is not null
    union all
    select recipient, tick, reports, total, is_new, 0, 0, 0
    from contacts where recipient is not null
),

states as (
    select distinct party, tick
{% for measure in ["in_count", "in_sum", "new_in", "out_count", "out_sum", "new_out"] %}
{% for days in [1, 7, 30] %}
        , sum({{ measure }}) over {{ m.last_days("party", days) }} as {{ measure }}_{{ days }}d
{% endfor %}
{% endfor %}
    from legs
    qualify tick >= epoch_us({{ span.start | literal }})
),

flows as (
    select reports.row_key, case when reports.sender is not null and reports.recipient is not null then contacts.is_new end as first_contact
{% for end in ["sender", "recipient"] %}
{% for measure in ["in_count", "in_sum", "new_in", "out_count", "out_sum", "new_out"] %}
{% for days in [1, 7, 30] %}
        , {{ end }}_state.{{ measure }}_{{ days }}d as {{ end }}_{{ measure }}_{{ days }}d
{% endfor %}
{% endfor %}
{% endfor %}
    from reports
    left join contacts on reports.sender = contacts.sender and reports.recipient = contacts.recipient and reports.tick = contacts.tick
{% for end in ["sender", "recipient"] %}
    left join states as {{ end }}_state on reports.{{ end }} = {{ end }}_state.party and reports.tick = {{ end }}_state.tick
{% endfor %}
    where {{ m.within(span, 0, "reports.reported_at") }}
)

{{ m.select_features(features, "flows") }}
