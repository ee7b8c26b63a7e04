-- A bounded, seeded sample of a month's rows, with their features.
{% import "register/_rows.sql" as m %}
with sampled as (
    select
        row_key,
        reported_at
    from transactions
    order by md5_number_lower({{ seed | string | literal }} || ':monitoring:' || row_key), row_key
    limit {{ rows | literal }}
),

monitoring_sample as (
    select
        {{ m.features(families) }}
        sampled.row_key,
        sampled.reported_at
    from sampled
    {% for table in families %}
    inner join {{ m.only(table, "sampled") }} on sampled.row_key = {{ table }}.row_key
    {% endfor %}
)

select * from monitoring_sample
order by row_key
