-- Each delivery of an incoming id that has come more than once, and whether it changes the message.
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

-- A version that has come before counts again only from a file with newer reports than all before it.
weighed as (
    select
        *,
        delivery = min(delivery) over (partition by id, content)
        or list_extract({{ has_news | literal }}, delivery + 1) as is_heeded
    from messages
),

compared as (
    select
        id,
        delivery,
        is_heeded,
        content = lag(case when is_heeded then content end ignore nulls) over (
            partition by id order by delivery
        ) as is_unchanged
    from weighed
)

select
    id,
    delivery,
    is_unchanged or not is_heeded as is_duplicate,
    not is_unchanged and not is_heeded as is_outdated,
    delivery = max(delivery) filter (is_heeded and is_unchanged is not true) over (partition by id) as is_in_force
from compared
