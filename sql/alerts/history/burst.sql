-- The final burst: its size, mix and amounts, and how it departs from the history before it.
{% import "alerts/history/_macros.sql" as m %}
select
    {{ m.count('is_burst') }} as {{ m.name('burst', 'size of the final burst') }},
{% for cell in layout.cells if (cell.incoming is none) != (cell.kind is none) %}
    {{ m.share(m.within(cell), 'is_burst') }} as {{ m.name('burst', 'share of the burst', cell) }},
    {{ m.share(m.within(cell), 'is_burst') }} - {{ m.share(m.within(cell), 'not is_burst') }}
        as {{ m.name('burst', 'share of the burst less that of the history', cell) }},
{% endfor %}
    {{ m.mean('amount_sum', 'is_burst') }} as {{ m.name('burst', 'mean amount in the burst') }},
    {{ m.deviation('is_burst') }} as {{ m.name('burst', 'deviation of amounts in the burst') }},
    min(smallest) filter (where is_burst) as {{ m.name('burst', 'smallest amount in the burst') }},
    max(largest) filter (where is_burst) as {{ m.name('burst', 'largest amount in the burst') }},
    {{ m.level('is_burst') }} - {{ m.level('not is_burst') }} as {{ m.name('burst', 'level of the burst over the history') }},
    alert
from totals
group by alert
