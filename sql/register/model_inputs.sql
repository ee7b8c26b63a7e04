-- The features of the `wanted` rows side by side.
{% import "register/_rows.sql" as m %}
select
    {{ m.features(families) }}
    wanted.row_key,
    wanted.input_digest
from wanted
{% for table in families %}
inner join {{ m.only(table, "wanted") }} on wanted.row_key = {{ table }}.row_key
{% endfor %}
