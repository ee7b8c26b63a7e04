-- The first alert id that is on several rows, with those rows and the number of such ids.
select
    id,
    list(file || ' line ' || line order by number) as places,
    count(*) over () as repeated_ids
from read_alerts
group by id
having count(*) > 1
order by min(number)
limit 1
