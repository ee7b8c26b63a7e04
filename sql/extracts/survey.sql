-- What `aml init` needs to know of a file, by currency: its size, dates, typical amount and label values.
select
    {{ '" currency "' if currency else 'null' }} as currency,
    count(*) as row_count,
    min({{ clock }}) as first_time,
    max({{ clock }}) as last_time,
    median(cast(amount as double)) as typical_amount,
    {{ 'list(distinct " label ") filter (" label " is not null)' if label else 'null' }} as labels
from surveyed
group by 1
