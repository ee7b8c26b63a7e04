-- Each delivery's verdict on an id at a time. Where one file gives both, the positive one stands.
with verdicts as (
    select id, decided_at, delivery, bool_or(label) as label, count(*) as row_count
    from delivered
    group by id, decided_at, delivery
)

select
    *,
    label = lag(label) over (partition by id, decided_at order by delivery) as is_duplicate,
    delivery = max(delivery) over (partition by id, decided_at) as is_in_force
from verdicts
