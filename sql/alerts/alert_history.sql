-- The transactions of all history files. Without a direction, all count as outgoing.
{% for view in views %}
select
    alert_id,
    occurred_at,
{% if columns.direction %}
    lower(direction) in ({{ columns.incoming | map('lower') | map('literal') | join(', ') }}) as is_incoming,
{% else %}
    false as is_incoming,
{% endif %}
    {{ 'lower(type)' if columns.type else 'cast(null as varchar)' }} as type,
    amount,
    {{ 'lower(direction)' if columns.direction else 'cast(null as varchar)' }} as direction
from {{ view | ident }}
{{ 'union all' if not loop.last }}
{% endfor %}
