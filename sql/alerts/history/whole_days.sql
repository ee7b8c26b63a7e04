-- Whether the column holds dates without times. Only labelled alerts decide it.
select bool_and(date = date_trunc('day', date)) as whole_days
from alerts
where label is not null
