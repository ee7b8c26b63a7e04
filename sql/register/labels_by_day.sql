-- Due labels counted by the day of their row.
select
    date_trunc('day', reported_at) as report_day,
    count(*) filter (where label) as positives,
    count(*) filter (where not label) as negatives
from due_labels
group by report_day
order by report_day
