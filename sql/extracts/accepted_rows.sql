-- The rows of a file that could be read, under their fields' names.
select
    line
{% for column in columns %}
    , {{ column.key }}_value as {{ column.field.name | ident }}
{% endfor %}
from {{ checked | ident }} as checked
where checked.fault is null
