-- The inputs of the queued rows that have no reasons yet.
select model_inputs.*
from model_inputs
inner join daily_ranks on model_inputs.row_key = daily_ranks.row_key
anti join row_reasons on model_inputs.row_key = row_reasons.row_key
where daily_ranks.picked_by is not null
