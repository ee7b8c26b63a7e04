-- The months that gain a row, and those that may lose one to a correction.
with changed_ids as (
    select id from redelivered semi join (select distinct delivery from incoming) as arrived using (delivery)
    where is_duplicate is not true
),

times as (
    select reported_at from resolved semi join (select distinct delivery from incoming) as arrived using (delivery)
    union all
    select reported_at from delivered semi join changed_ids using (id)
)

select strftime(first_day, '%Y-%m') as month
from (select distinct date_trunc('month', reported_at) as first_day from times)
order by month
