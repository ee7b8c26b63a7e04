-- Activity in five windows before the alert, without the final burst.
{% import "alerts/history/_macros.sql" as m %}
{% set windows = {
    'in the last day': 'within_days <= 1',
    'in the last 7 days': 'within_days <= 7',
    'in the last 30 days': 'within_days <= 30',
    '30 to 90 days before': 'within_days = 90',
    '90 to 180 days before': 'within_days = 180',
} %}
with periods as (
    select
        alert,
        within_days,
        kind,
        cast(sum(n) as bigint) as n,
        cast(sum(case when is_incoming then 0 else n end) as bigint) as payments,
        sum(amount_sum) as amount_sum,
        max(largest) as largest
    from totals
    where not is_burst
    group by alert, within_days, kind
)

select
{% for words, window in windows.items() %}
    {{ m.count(window) }} as {{ m.name('windows', 'number of transactions ' ~ words) }},
    {{ m.mean('payments', window) }} as {{ m.name('windows', 'outgoing share ' ~ words) }},
    {% for cell in layout.cells if cell.incoming is none %}
        {% set rows = window ~ ' and ' ~ m.within(cell) %}
    {{ m.mean('amount_sum', rows) }} as {{ m.name('windows', 'mean amount ' ~ words, cell) }},
    max(largest) filter (where {{ rows }}) as {{ m.name('windows', 'largest amount ' ~ words, cell) }},
    {% endfor %}
{% endfor %}
    alert
from periods
group by alert
