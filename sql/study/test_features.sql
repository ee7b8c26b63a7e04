-- The features of every row of the test part.
with features as (
    {% include "register/features/joined.sql" %}

),

test_features as (
    select features.*
    from features
    inner join transactions on features.row_key = transactions.row_key
    where transactions.reported_at >= {{ split.test_start | literal }}
)

select * from test_features
order by row_key
