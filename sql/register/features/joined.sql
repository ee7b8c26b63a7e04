-- Every family's features side by side.
{% set first = tables | first %}
select
    {{ first }}.row_key
{% for table, features in tables.items() %}
{% for feature in features %}
    , {{ table }}.{{ feature.name | ident }}
{% endfor %}
{% endfor %}
from {{ first }}
{% for table in tables if table != first %}
inner join {{ table }} on {{ first }}.row_key = {{ table }}.row_key
{% endfor %}
