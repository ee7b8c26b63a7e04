-- The queued rows that have no reasons yet.
select
    daily_ranks.row_key,
    daily_ranks.input_digest
from daily_ranks
anti join row_reasons on daily_ranks.row_key = row_reasons.row_key
where daily_ranks.picked_by is not null
