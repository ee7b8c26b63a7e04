-- The month's batches of issued scores.
select
    batch,
    min(issued_at) as issued_at,
    max("day") as last_day,
    count(*) as scored_rows,
    count(*) filter (where queued) as queued_rows,
    min(model_version) as model_version
from issued_scores
where "month" = {{ month | literal }}
group by batch
order by batch
