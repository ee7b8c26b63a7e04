-- The earlier deliveries that hold an id of the incoming ones.
select distinct delivery
from earlier
semi join incoming using (id)
order by delivery
