-- The features of the `wanted` rows side by side.
{% import "register/_rows.sql" as m %}
select
    {% for table, names in families.items() %}
    {% for name in names %}
    {{ table }}.{{ name | ident }},
    {% endfor %}
    {% endfor %}
    wanted.row_key,
    wanted.input_digest
from wanted
{% for table in families %}
inner join {{ m.only(table, "wanted") }} on wanted.row_key = {{ table }}.row_key
{% endfor %}
