-- Each part's dates and rows, its labels at hand, and those that were due when the test part opened.
with placed as (
    select
        labelled_rows.reported_at,
        labelled_rows.label,
        due_labels.label as due_label,
        case
            when labelled_rows.reported_at < {{ split.validation_start | literal }} then 'train'
            when labelled_rows.reported_at < {{ split.test_start | literal }} then 'validation'
            else 'test'
        end as part
    from labelled_rows
    left join due_labels on labelled_rows.row_key = due_labels.row_key
),

parts as (
    select
        part,
        min(reported_at) as first_report,
        max(reported_at) as last_report,
        count(*) as all_rows,
        count(label) as labelled_rows,
        count(*) filter (where label) as positives,
        count(*) filter (where due_label) as due_positives,
        count(*) filter (where not due_label) as due_negatives
    from placed
    group by part
)

select * from parts
order by first_report
