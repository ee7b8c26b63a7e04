-- What decides the kind of folds.
select date, label, customer
from alerts
