-- Money in and out of both ends, their counterparties, structuring, and the shapes that a row completes.
{% import "register/features/macros.sql" as m %}
{% set half = 2 ** 32 %}
{% set counts = {
    "new_%s_1d": ("new_contacts", 1),
    "new_%s_7d": ("new_contacts", 7),
    "new_%s_30d": ("new_contacts", 30),
    "%s_count_7d": ("reports", 7),
    "%s_count_30d": ("reports", 30),
    "under_%s_7d": ("just_under", 7),
    "%s_edges": ("1", 10),
} %}
with reports as (
    select
        row_key,
        epoch_us(reported_at) as tick,
        amount,
        {{ m.party("sender") }} as sender,
        {{ m.party("recipient") }} as recipient
    from transactions
    where {{ m.within(span, 180) }}
),

{{ m.contacts(span, 30) }},

recent as (
    select
        row_key,
        tick,
        amount,
        sender,
        recipient,
        -- 24 bands to a power of ten are 10% wide, and round limits such as 10,000 lie between two.
        case when amount > 0 then cast(floor(24 * log10(cast(amount as double))) as integer) end as band,
        {{ "amount >= 0.9 * %s and amount < %s" | format(threshold | literal, threshold | literal) if threshold else "false" }} as is_just_under
    from reports
    where {{ m.since(span, 30) }}
),

edges as (
    select
        recent.sender,
        recent.recipient,
        recent.tick,
        count(recent.tick) as reports,
        sum(recent.amount) as total,
        max(recent.amount) as largest,
        count(case when recent.is_just_under then 1 end) as just_under,
        count(contacts.is_new) > 0 as is_contact,
        cast(coalesce(bool_or(contacts.is_new), false) as integer) as new_contacts
    from recent
    left join contacts
        on recent.sender = contacts.sender and recent.recipient = contacts.recipient and recent.tick = contacts.tick
    group by recent.sender, recent.recipient, recent.tick
),

-- Each edge twice, once as each of its ends sees it. Windows are the dearest step, so a count in and a count
-- out share one: what comes in is counted in the upper half of an integer.
legs as (
    select
        sender as party, recipient as counterparty, tick, true as is_out, is_contact, new_contacts, reports, just_under,
        1 as unit, null as in_tick, null as in_total, null as in_largest, total as out_total
    from edges
    where sender is not null
    union all
    select
        recipient as party, sender as counterparty, tick, false as is_out, is_contact, new_contacts, reports, just_under,
        {{ half }} as unit, tick as in_tick, total as in_total, largest as in_largest, null as out_total
    from edges
    where recipient is not null and sender is distinct from recipient
    union all
    -- Paying oneself brings nothing in. The empty leg gives the row its recipient's figures.
    select
        recipient as party, sender as counterparty, tick, false as is_out, is_contact, new_contacts, reports, just_under,
        0 as unit, null as in_tick, null as in_total, null as in_largest, null as out_total
    from edges
    where sender = recipient
),

windowed as (
    select
        party,
        counterparty,
        tick,
        is_out,
        is_contact,
        new_contacts,
{% for name, (measure, days) in counts.items() %}
        cast(sum(unit * {{ measure }}) over {{ m.last_days("party", days) }} as bigint) as {{ name | format("both") }},
{% endfor %}
{% for days in [1, 7, 30] %}
        cast(coalesce(sum(in_total) over {{ m.last_days("party", days) }}, 0) as double) as in_sum_{{ days }}d,
{% endfor %}
        cast(coalesce(sum(out_total) over {{ m.last_days("party", 7) }}, 0) as double) as out_sum_7d,
        max(in_largest) over {{ m.last_days("party", 3) }} as in_max_3d,
        max(in_tick) over {{ m.last_days("party", 30) }} as last_in
    from legs
    qualify {{ m.since(span, 10) }}
),

states as (
    select
        *
{% for name in counts %}
        , {{ name | format("both") }} // {{ half }} as {{ name | format("in") }}
        , {{ name | format("both") }} % {{ half }} as {{ name | format("out") }}
{% endfor %}
    from windowed
),

{% for end, other in [("sender", "recipient"), ("recipient", "sender")] %}
{{ end }}_counterparties as (
    select row_key, count(distinct nullif({{ other }}, {{ end }})) over {{ m.last_days(end, 7) }} as counterparties
    from recent
    where {{ end }} is not null and {{ m.since(span, 7) }}
    qualify {{ m.since(span) }}
),

{{ end }}_repeats as (
    select row_key, count(tick) over {{ m.last_days(end ~ ", band", 7) }} as like_amounts
    from recent
    where {{ end }} is not null and band is not null and {{ m.since(span, 7) }}
    qualify {{ m.since(span) }}
),

{% endfor %}
round_trips as (
    select outward.sender, outward.recipient, outward.tick, back.tick as back_tick, back.total as back_total
    from edges as outward
    asof inner join edges as back
        on outward.sender = back.recipient and outward.recipient = back.sender and outward.tick >= back.tick
    where outward.is_contact and outward.tick - back.tick < {{ m.ticks(30) }}
),

{% include "register/features/party_shapes.sql" %}

flows as (
    select
        recent.row_key,
        case when payer.is_contact then payer.new_contacts end as first_contact,
{% for days in [1, 7, 30] %}
        payer.new_in_{{ days }}d as sender_new_in_{{ days }}d,
        payer.new_out_{{ days }}d as sender_new_out_{{ days }}d,
        payee.new_in_{{ days }}d as recipient_new_in_{{ days }}d,
        payee.new_out_{{ days }}d as recipient_new_out_{{ days }}d,
        payer.in_sum_{{ days }}d as sender_in_sum_{{ days }}d,
{% endfor %}
{% for days in [7, 30] %}
        payer.in_count_{{ days }}d as sender_in_count_{{ days }}d,
        payee.out_count_{{ days }}d as recipient_out_count_{{ days }}d,
{% endfor %}
        payee.out_sum_7d as recipient_out_sum_7d,
        {{ m.ratio("payer.out_sum_7d", "payer.in_sum_7d") }} as sender_out_to_in_7d,
        {{ m.ratio("payee.out_sum_7d", "payee.in_sum_7d") }} as recipient_out_to_in_7d,
        payer.in_max_3d as sender_in_max_3d,
        {{ m.ratio("recent.amount", "payer.in_max_3d") }} as amount_to_in_max_3d,
        {{ m.hours("recent.tick - payer.last_in") }} as sender_hours_since_paid,
        sender_counterparties.counterparties as sender_recipients_7d,
        recipient_counterparties.counterparties as recipient_senders_7d,
        sender_repeats.like_amounts as sender_like_amounts_7d,
        recipient_repeats.like_amounts as recipient_like_amounts_7d,
        recent.is_just_under as just_under_threshold,
        payer.under_out_7d as sender_just_under_7d,
        payee.under_in_7d as recipient_just_under_7d,
        {{ m.hours("recent.tick - round_trips.back_tick") }} as round_trip_hours,
        {{ m.ratio("recent.amount", "round_trips.back_total") }} as round_trip_ratio,
{% for shape in ["cycles_of_3", "cycles_of_4", "parallel_routes", "shared_payers", "shared_links"] %}
        case when payer.is_contact then coalesce(shapes.{{ shape }}, 0) end as {{ shape }}{{ "" if loop.last else "," }}
{% endfor %}
    from recent
    left join states as payer
        on recent.sender = payer.party and recent.recipient is not distinct from payer.counterparty
            and recent.tick = payer.tick and payer.is_out
    left join states as payee
        on recent.recipient = payee.party and recent.sender is not distinct from payee.counterparty
            and recent.tick = payee.tick and not payee.is_out
{% for step in ["sender_counterparties", "recipient_counterparties", "sender_repeats", "recipient_repeats"] %}
    left join {{ step }} on recent.row_key = {{ step }}.row_key
{% endfor %}
{% for step in ["round_trips", "shapes"] %}
    left join {{ step }}
        on recent.sender = {{ step }}.sender and recent.recipient = {{ step }}.recipient and recent.tick = {{ step }}.tick
{% endfor %}
    where {{ m.since(span, 0, "recent.tick") }}
)

{{ m.select_features(features, "flows") }}
