-- A hash of the table `result` that does not depend on the order of its rows.
with hashed_rows as (
    select hash(hash(kept)) as row_hash
    from (
        select * {% if without %}exclude ({{ without | map("ident") | join(", ") }}){% endif %}

        from result
    ) as kept
)

select
    count(*) as row_count,
    sum(row_hash) as content_hash
from hashed_rows
