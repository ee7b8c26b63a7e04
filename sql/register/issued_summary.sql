-- What later months need to know of a month's issued rows. Which ends it has depends on the settings of its day.
select
    id,
    "month",
    batch,
    issued_at,
    "day",
    queued,
    facts_digest,
    repeat_number,
    columns('^(sender|recipient)(_bank)?$')
from month_batches
