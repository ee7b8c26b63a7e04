-- A month's size, newest time, and a sum of row hashes that no order of rows or files changes.
select
    count(*) as row_count,
    max(reported_at) as newest,
    sum(md5_number_lower(concat(
        row_key,
        content_digest,
        label,
        case when len(label_history) > 1 then cast(label_history as varchar) end
    ))) as total
from {{ rows }}
