-- Gives each figure its type. One that is undefined is null, never zero.
select
    {% for name, column in columns.items() %}
    {% if column.type in ("double", "bigint") %}
    cast(nullif(cast({{ name | ident }} as double), 'nan') as {{ column.type }}) as {{ name | ident }}{{ "," if not loop.last }}
    {% else %}
    cast({{ name | ident }} as {{ column.type }}) as {{ name | ident }}{{ "," if not loop.last }}
    {% endif %}
    {% endfor %}
from judged
