-- The alerts to rank.
select *
from alert_features
where label is null
order by number
