-- The rows of the history files that could not be read.
{% for view, file in views.items() %}
select
    {{ file | literal }} as file,
    line,
    reason
from {{ (view ~ '_rejected') | ident }}
{{ 'union all' if not loop.last }}
{% endfor %}
order by file, line
