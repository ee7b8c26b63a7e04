-- A digest of what each day of a span adds to the inputs of the features.
with reports as (
    select row_key, reported_at, content_digest from transactions
),

hashed_rows as (
    select
        reported_at as moment,
        hash(hash(reports)) as row_hash
    from reports
    {% if reads_labels %}
    union all
    select
        known_at as moment,
        hash(hash(labels)) as row_hash
    from labels
    {% endif %}
)

select
    strftime(moment, '%Y-%m-%d') as input_day,
    cast(sum(row_hash) as varchar) as input_digest
from hashed_rows
where moment >= {{ span.start | literal }} and moment < {{ span.end | literal }}
group by input_day
order by input_day
