-- Each row whose delay had passed at the cut-off, with the label that was known then.
with events as not materialized (
    select row_key, id, reported_at, label, known_at
    from labels
    where known_at < {{ cutoff | literal }} and reported_at < {{ due_before | literal }}
),

-- Few rows have a second event, so only theirs are grouped.
repeated as (
    select hash(row_key) as row_hash
    from events
    group by hash(row_key)
    having count(*) > 1
),

due_labels as (
    select row_key, id, reported_at, label
    from events
    anti join repeated on hash(events.row_key) = repeated.row_hash
    union all
    select row_key, id, reported_at, arg_max_null(label, known_at) as label
    from events
    semi join repeated on hash(events.row_key) = repeated.row_hash
    group by row_key, id, reported_at
)

select * from due_labels
where label is not null
