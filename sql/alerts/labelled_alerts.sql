-- The labelled alerts, numbered among themselves, so that nothing here depends on the unlabelled ones.
select
    row_number() over (order by {{ 'id' if has_ids else 'number' }}) as position,
    * exclude (number, file, line)
from alert_features
where label is not null
order by position
