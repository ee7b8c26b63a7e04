-- A hash of a table that does not depend on the order of its rows.
with hashed_rows as (
    select hash(hash(kept)) as row_hash
    from (
        select * {% if without %}exclude ({{ without | map("ident") | join(", ") }}){% endif %}

        from {{ table }}
    ) as kept
)

select
    count(*) as row_count,
    sum(row_hash) as content_hash
from hashed_rows
