-- One row for each alert, with its profile columns named by their kind.
{% import "alerts/_flags.sql" as flags %}
select
    number,
    id,
    {{ 'date' if columns.date else 'cast(null as timestamp)' }} as date,
    label,
    {{ 'customer' if columns.customer else 'cast(null as varchar)' }} as customer,
{% for key, name in names.items() %}
    {% if kinds[key] == 'flags' %}
    case
        when list_contains({{ (flags.yes + ['1']) | literal }}, lower({{ key }})) then cast(1 as double)
        when list_contains({{ (flags.no + ['0']) | literal }}, lower({{ key }})) then cast(0 as double)
    end as {{ name | ident }},
    {% else %}
    {{ key }} as {{ name | ident }},
    {% endif %}
{% endfor %}
    file,
    line
from read_alerts
