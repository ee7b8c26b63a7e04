-- For each outcomes file, its rows that are accepted, that repeat what was known, and that correct it.
select
    delivery,
    count(*) filter (is_duplicate is not true) as accepted,
    sum(row_count) - count(*) filter (is_duplicate is not true) as duplicates,
    count(*) filter (not is_duplicate) as corrections,
    0 as outdated
from decisions
group by delivery
