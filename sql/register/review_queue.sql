-- The rows to review, day by day, with their key facts and reasons.
with review_queue as (
    select
        daily_ranks.id,
        daily_ranks."day",
        daily_ranks."rank",
        daily_ranks.score,
        row_reasons.reasons,
        daily_ranks.picked_by,
        {% for name in key_facts %}
        transactions.{{ name | ident }},
        {% endfor %}
        daily_ranks.model_version,
        daily_ranks.row_key,
        daily_ranks.input_digest
    from daily_ranks
    inner join transactions on daily_ranks.row_key = transactions.row_key
    inner join row_reasons on daily_ranks.row_key = row_reasons.row_key
    where daily_ranks.picked_by is not null
)

select * from review_queue
order by "day", "rank"
