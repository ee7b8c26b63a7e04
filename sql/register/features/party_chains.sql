-- The chain of payments that leads up to a row, followed within each kind of payment.
{% import "register/features/macros.sql" as m %}
{% set hops = 4 %}
with reports as (
    select
        source.row_key,
        epoch_us(source.reported_at) as tick,
{% for chain, column in chains.items() %}
{% set kind = ", source." ~ column | ident if column is not none else "" %}
{% for end in ["sender", "recipient"] %}
        case when source.{{ end }} is not null then hash(source.{{ end }}{{ kind }}) end as {{ chain }}_{{ end }},
{% endfor %}
{% endfor %}
        source.amount
    from transactions as source
    where {{ m.within(span, 30, "source.reported_at") }}
),

{% for chain in chains %}
{% set sender, recipient = chain ~ "_sender", chain ~ "_recipient" %}
-- The largest payment stands for all that a party received at one instant. Paying oneself brings nothing.
{{ chain }}_arrivals as (
    select
        {{ recipient }} as party,
        tick,
        max(case when {{ sender }} is distinct from {{ recipient }} then amount end) as amount,
        count(case when {{ sender }} is distinct from {{ recipient }} then tick end) as reports
    from reports
    where {{ recipient }} is not null
    group by {{ recipient }}, tick
),

{{ chain }}_fed as (
    select
        reports.row_key,
        reports.{{ sender }} as sender,
        reports.{{ recipient }} as recipient,
        reports.tick,
        reports.amount,
        case when reports.tick - arrivals.tick < {{ m.ticks(7) }} then arrivals.tick end as fed_tick
    from reports
    asof left join (select party, tick from {{ chain }}_arrivals where reports > 0) as arrivals
        on reports.{{ sender }} = arrivals.party and reports.tick > arrivals.tick
),

-- Of several payments at one instant, the chain goes on through the one whose sender was paid last.
{{ chain }}_steps as (
    select
        recipient as party,
        tick,
        max(amount) as amount,
        max(fed_tick) as fed_tick,
        max(case when fed_tick is not null then {'fed_tick': fed_tick, 'sender': sender} end).sender as sender
    from {{ chain }}_fed
    where recipient is not null and sender is distinct from recipient
    group by recipient, tick
),

{{ chain }}_sent as (
    select
        row_key,
        sender,
        tick,
        amount,
        fed_tick,
        case when sender is not null then count(tick) over {{ m.last_days("sender", 30) }} end as sent_30d,
        case when sender is not null then max(amount) over {{ m.earlier("sender", 7) }} end as sent_max_7d,
        recipient
    from {{ chain }}_fed
    qualify {{ m.since(span) }}
),

{{ chain }}_received as (
    select party, tick, sum(reports) over {{ m.last_days("party", 30) }} as received_30d
    from {{ chain }}_arrivals
    qualify {{ m.since(span) }}
),

{{ chain }}_features as (
    select
        own.row_key,
        own.sent_30d as {{ chain }}_sent_30d,
        own.sent_max_7d as {{ chain }}_sent_max_7d,
        received.received_30d as {{ chain }}_received_30d,
        {{ m.hours("own.tick - hop_1.tick") }} as {{ chain }}_hours_1,
        {{ m.hours("own.tick - hop_2.tick") }} as {{ chain }}_hours_2,
        {{ m.hours("own.tick - hop_3.tick") }} as {{ chain }}_hours_3,
        hop_1.amount as {{ chain }}_amount_1,
        hop_2.amount as {{ chain }}_amount_2,
        {{ m.ratio("own.amount", "hop_1.amount") }} as {{ chain }}_passed_on,
        greatest(hop_1.amount, hop_2.amount, hop_3.amount, hop_4.amount) as {{ chain }}_largest,
        case when own.sender is not null then
{% for hop in range(1, hops + 1) %}
            cast(hop_{{ hop }}.tick is not null as integer){{ "" if loop.last else " +" }}
{% endfor %}
        end as {{ chain }}_length
    from {{ chain }}_sent as own
    left join {{ chain }}_received as received on own.recipient = received.party and own.tick = received.tick
{% for hop in range(1, hops + 1) %}
{% set last = "own" if loop.first else "hop_" ~ (hop - 1) %}
    left join {{ chain }}_steps as hop_{{ hop }} on {{ last }}.sender = hop_{{ hop }}.party and {{ last }}.fed_tick = hop_{{ hop }}.tick
{% endfor %}
),

{% endfor %}
{% set first = chains | first %}
chains as (
    select
        {{ first }}_features.row_key
{% for chain in chains %}
        , {{ chain }}_features.* exclude (row_key)
{% endfor %}
    from {{ first }}_features
{% for chain in chains if chain != first %}
    inner join {{ chain }}_features on {{ first }}_features.row_key = {{ chain }}_features.row_key
{% endfor %}
)

{{ m.select_features(features, "chains") }}
