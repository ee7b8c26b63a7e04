-- The month's batches of issued scores.
select
    batch,
    min(issued_at) as issued_at,
    least(max("day"), cast(min(issued_at) as date)) as last_day,
    count(*) as scored_rows,
    count(*) filter (where queued) as queued_rows,
    min(model_version) as model_version
from issued_scores
where "month" = {{ month | literal }}
group by batch
order by batch
