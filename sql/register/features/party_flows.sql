-- The rows from which `measures/flows.py` takes the flows of money, each marked if it is a first contact.
{% import "register/features/macros.sql" as m %}
with reports as (
    select
        {{ m.measured_row(span) }},
        source.amount,
        {{ m.party("source.sender") }} as sender,
        {{ m.party("source.recipient") }} as recipient
    from transactions as source
    where {{ m.within(span, 180, "source.reported_at") }}
),

{{ m.contacts(span, 30) }},

recent as (
    select
        reports.*,
        -- 24 bands to a power of ten are 10% wide, and round limits such as 10,000 lie between two.
        case when reports.amount > 0 then cast(floor(24 * log10(cast(reports.amount as double))) as integer) end as band,
        coalesce(contacts.is_new, false) as is_new
    from reports
    left join contacts
        on reports.sender = contacts.sender and reports.recipient = contacts.recipient and reports.tick = contacts.tick
    where {{ m.since(span, 30, "reports.tick") }}
)

select
    row_key,
    tick,
    units,
    is_new,
    {{ "amount >= 0.9 * %s and amount < %s" | format(threshold | literal, threshold | literal) if threshold else "false" }} as is_just_under,
    {{ m.key("recent.sender", "band") }} as sender_band,
    {{ m.key("recent.recipient", "band") }} as recipient_band,
    -- Here an unknown end is an end too: the known one's payments of an instant are one edge.
    hash(recent.sender, recent.recipient) as pair,
    hash(recent.recipient, recent.sender) as reverse_pair,
    coalesce(recent.sender, 0) as sender,
    coalesce(recent.recipient, 0) as recipient
from recent
