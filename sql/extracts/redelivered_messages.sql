-- Each delivery of an incoming id that has come more than once, and whether it repeats the one before.
with repeated_ids as (
    select id
    from delivered
    group by id
    having min(delivery) < max(delivery) and max(delivery) >= {{ merged | literal }}
),

messages as (
    select id, delivery, sum(md5_number_lower(concat(row_key, content_digest, label))) as content
    from delivered
    semi join repeated_ids using (id)
    group by id, delivery
),

compared as (
    select id, delivery, content = lag(content) over (partition by id order by delivery) as is_duplicate
    from messages
)

select
    id,
    delivery,
    is_duplicate,
    delivery = max(delivery) filter (is_duplicate is not true) over (partition by id) as is_in_force
from compared
