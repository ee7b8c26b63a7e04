-- One batch of a file, with every cell as text and every empty cell as null.
select
    line,
{% for key, kind in types.items() %}
    {% if kind == 'zoned' %}
    cast(timezone({{ zone | literal }}, {{ key }}) as varchar) as {{ key }},
    {% elif kind in ('float', 'double') %}
    case
        when isnan({{ key }}) then null
        -- From here on the type has lost digits, which the exponent shows.
        when abs({{ key }}) >= {{ 2 ** 24 if kind == 'float' else 2 ** 53 }} then printf('%.16E', {{ key }})
        when {{ key }} = trunc({{ key }}) then cast(cast({{ key }} as bigint) as varchar)
        else cast({{ key }} as varchar)
    end as {{ key }},
    {% else %}
    nullif(cast({{ key }} as varchar), '') as {{ key }},
    {% endif %}
{% endfor %}
    {{ 'null' if types else 'left(ragged, 10000)' }} as ragged
from batch
