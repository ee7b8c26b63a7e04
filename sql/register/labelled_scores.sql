-- A month's scores beside every label at hand, and beside what was first issued for each row.
with newest_labels as (
    select
        row_key,
        arg_max_null(label, known_at) as label
    from label_events
    -- A row that nobody has reviewed turns negative only when its delay has passed.
    where source != 'unreviewed' or known_at <= {{ now | literal }}
    group by row_key
),

as_issued as (
    {% if issued %}
    select
        row_key,
        arg_min(score, batch) as score,
        arg_min(picked_by is not distinct from 'score', batch) as queued_by_score,
        arg_min_null(case when picked_by = 'random sample' then sample_share end, batch) as sampled_with_chance
    from issued_scores
    group by row_key
    {% else %}
    select
        cast(null as varchar) as row_key,
        cast(null as double) as score,
        cast(null as boolean) as queued_by_score,
        cast(null as double) as sampled_with_chance
    {% endif %}
),

labelled_scores as (
    select
        scores.*,
        cast(scores.reported_at as date) as "day",
        cast(transactions.amount as double) as amount,
        coalesce(transactions.sender, transactions.recipient, transactions.id) as party,
        newest_labels.label,
        as_issued.score as issued_score,
        coalesce(as_issued.queued_by_score, false) as issued_in_queue,
        as_issued.sampled_with_chance
    from scores
    inner join transactions on scores.row_key = transactions.row_key
    left join newest_labels on scores.row_key = newest_labels.row_key
    left join as_issued on scores.row_key = as_issued.row_key
)

select * from labelled_scores
order by md5(row_key)
