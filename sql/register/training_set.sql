-- Every due positive and a seeded sample of the negatives, with their features.
{% import "register/_rows.sql" as m %}
with sampled as (
    select
        row_key,
        reported_at,
        label,
        cast(case when label then 1 else {{ (1 / rate) | literal }} end as double) as weight,
        reported_at >= {{ validation_start | literal }} as is_validation
    from due_labels
    where label or md5_number_lower({{ seed | string | literal }} || ':' || id) / pow(2, 64) <= {{ rate | literal }}
),

training_set as (
    select
        sampled.row_key,
        sampled.reported_at,
        sampled.label,
        sampled.weight,
        sampled.is_validation,
        {{ m.features(families) }}
        coalesce(transactions.sender, transactions.recipient, transactions.id) as party
    from sampled
    {% for table in ["transactions"] + families | list %}
    inner join {{ m.only(table, "sampled") }} on sampled.row_key = {{ table }}.row_key
    {% endfor %}
)

select * from training_set
order by reported_at, row_key
