-- Activity in five windows before the alert, without the final burst.
{% import "alerts/history/_macros.sql" as m %}
{% set windows = {
    'in the last day': 'within_days <= 1',
    'in the last 7 days': 'within_days <= 7',
    'in the last 30 days': 'within_days <= 30',
    '30 to 90 days before': 'within_days = 90',
    '90 to 180 days before': 'within_days = 180',
} %}
select
{% for words, window in windows.items() %}
    {{ m.count(window) }} as {{ m.name('windows', 'number of transactions ' ~ words) }},
    {{ m.share('not is_incoming', window) }} as {{ m.name('windows', 'outgoing share ' ~ words) }},
    {% for cell in layout.cells if cell.incoming is none %}
        {% set rows = window ~ ' and ' ~ m.within(cell) %}
    {{ m.mean('amount_sum', rows) }} as {{ m.name('windows', 'mean amount ' ~ words, cell) }},
    max(largest) filter (where {{ rows }}) as {{ m.name('windows', 'largest amount ' ~ words, cell) }},
    {% endfor %}
{% endfor %}
    alert
from totals
where not is_burst
group by alert
