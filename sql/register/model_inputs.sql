-- The month's features side by side, and a hash that tells when a row's inputs have changed.
with features as (
    select
        {% for table, names in families.items() %}
        {% for name in names %}
        {{ table }}.{{ name | ident }},
        {% endfor %}
        {% endfor %}
        transactions.row_key
    from transactions
    {% for table in families %}
    inner join {{ table }} on transactions.row_key = {{ table }}.row_key
    {% endfor %}
)

select
    features.*,
    hash(features) as input_digest
from features
