-- Each row whose delay had passed at the cut-off, with the label that was known then.
with due_labels as (
    select
        row_key,
        id,
        reported_at,
        arg_max_null(label, known_at) as label
    from labels
    where known_at < {{ cutoff | literal }} and reported_at < {{ due_before | literal }}
    group by row_key, id, reported_at
)

select * from due_labels
where label is not null
