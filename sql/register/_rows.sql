{# A table cut down to the rows of another before it is joined. Otherwise DuckDB may hold the whole of a wide
   table to look a few rows up in. #}
{% macro only(table, rows) -%}
(select whole.* from {{ table }} as whole semi join {{ rows }} as chosen on whole.row_key = chosen.row_key) as {{ table }}
{%- endmacro %}

{# The families' columns, each followed by a comma. #}
{% macro features(families) -%}
{% for table, names in families.items() %}
{% for name in names %}
{{ table }}.{{ name | ident }},
{% endfor %}
{% endfor %}
{%- endmacro %}
