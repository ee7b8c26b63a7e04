-- For each incoming delivery, its rows that are accepted, that repeat what was known, and that correct it.
select
    delivery,
    count(*) filter (redelivered.is_duplicate is not true) as accepted,
    count(*) filter (redelivered.is_duplicate) as duplicates,
    count(*) filter (not redelivered.is_duplicate) as corrections,
    count(*) filter (redelivered.is_outdated) as outdated
from incoming
left join redelivered using (id, delivery)
group by delivery
