-- For each month of outcomes: its size, newest time, and a sum of row hashes.
select
    strftime(decided_at, '%Y-%m') as month,
    count(*) as row_count,
    max(decided_at) as newest,
    sum(md5_number_lower(concat(id, chr(31), label, decided_at))) as total
from decisions
where is_in_force
group by month
order by month
