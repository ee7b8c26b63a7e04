-- The rows from which `measures/history.py` takes the parties' activity and habits.
{% import "register/features/macros.sql" as m %}
select
    {{ m.measured_row(span) }},
    -- In millionths, since a sum of integers does not depend on its order.
    cast(1e6 * ln(1 + abs(cast(source.amount as double))) as bigint) as log_amount,
    {{ m.key("source.sender") }} as sender,
    {{ m.key("source.recipient") }} as recipient,
    {{ m.key("source.sender", "source.recipient") }} as pair
from transactions as source
-- A habit has 150 whole days, and a spike is a row of the last 14 against its own habit.
where {{ m.within(span, 165, "source.reported_at") }}
