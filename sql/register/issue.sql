-- The record of the rows that are issued now: their scores, ranks, reasons and sources.
with issue as (
    select
        to_issue.id,
        {{ month | literal }} as "month",
        {{ batch | literal }} as batch,
        {{ issued_at | literal }} as issued_at,
        to_issue.arrival,
        daily_ranks.score,
        daily_ranks.model_version,
        {{ model_month | literal }} as model_month,
        daily_ranks."day",
        daily_ranks."rank",
        daily_ranks.rows_that_day,
        daily_ranks.places_that_day,
        review_queue.row_key is not null as queued,
        review_queue.picked_by,
        {{ sample_share | literal }} as sample_share,
        review_queue.reasons,
        {% for name in key_facts %}
        to_issue.{{ name | ident }},
        {% endfor %}
        register_extracts.file,
        register_extracts.line,
        {{ fingerprints | literal }} as input_fingerprints,
        to_issue.row_key,
        to_issue.facts_digest,
        to_issue.repeat_number,
        daily_ranks.input_digest
    from to_issue
    inner join daily_ranks on to_issue.row_key = daily_ranks.row_key
    inner join register_extracts on to_issue.row_key = register_extracts.row_key
    left join review_queue on to_issue.row_key = review_queue.row_key
)

select * from issue
order by row_key
