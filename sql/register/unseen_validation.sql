-- Validation rows that came after everything the incumbent was fitted on.
select
    training_set.*,
    ensemble.score as challenger_score
from training_set
inner join ensemble on training_set.row_key = ensemble.row_key
where training_set.reported_at >= {{ since | literal }}
order by training_set.reported_at, training_set.row_key
