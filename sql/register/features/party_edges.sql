-- The weighted, directed graph of parties in the 149 days before a month.
select sender as source, recipient as target, count(*) as weight
from transactions
where reported_at >= {{ month_start | literal }} - interval 149 day and reported_at < {{ month_start | literal }}
    and sender <> recipient
group by sender, recipient
order by sender, recipient
