-- For each row that has all its features, a hash that tells when they have changed.
select
    transactions.row_key,
    hash({% for table in families %}{{ table }}.digest{{ "" if loop.last else ", " }}{% endfor %}) as input_digest
from transactions
{% for table in families %}
inner join (select whole.row_key, hash(hash(whole)) as digest from {{ table }} as whole) as {{ table }}
    on transactions.row_key = {{ table }}.row_key
{% endfor %}
