-- A hash of each alert's transactions, so that a model is stale when a labelled alert's history changes.
select
    alert,
    cast(hash(sum(hash(is_burst, is_incoming, kind, within_days, row_hash))) as varchar) as history_digest
from totals
group by alert
