-- Amount statistics in each cell, without the final burst.
{% import "alerts/history/_macros.sql" as m %}
{% set quantiles = {'10th percentile of amounts': 10, 'lower quartile of amounts': 25, 'median amount': 50, 'upper quartile of amounts': 75, '90th percentile of amounts': 90} %}
with moments as (
    select
{% for cell in layout.cells %}
    {% set rows = m.within(cell) %}
        {{ m.count(rows) }} as {{ m.name('amounts', 'number of transactions', cell) }},
    {% if not loop.first %}
        {{ m.share(rows, 'true') }} as {{ m.name('amounts', 'share of transactions', cell) }},
    {% endif %}
        {{ m.mean('amount_sum', rows) }} as {{ m.name('amounts', 'mean amount', cell) }},
        {{ m.deviation(rows) }} as {{ m.name('amounts', 'deviation of amounts', cell) }},
        min(smallest) filter (where {{ rows }}) as {{ m.name('amounts', 'smallest amount', cell) }},
        max(largest) filter (where {{ rows }}) as {{ m.name('amounts', 'largest amount', cell) }},
{% endfor %}
        alert
    from cell_totals
    group by alert
),

by_type as (
    select
{% for type in layout.types %}
        list_filter(entries, lambda entry: (entry & 30) = {{ 2 * loop.index0 }}) as entries_{{ loop.index0 }},
{% endfor %}
        entries,
        alert
    from sorted_amounts
),

by_cell as (
    select
{% for cell in layout.cells %}
    {% set entries = 'entries' if cell.kind is none else 'entries_' ~ cell.kind %}
    {% if cell.incoming is none %}
        {{ entries }} as cell_{{ loop.index0 }},
    {% else %}
        list_filter({{ entries }}, lambda entry: (entry & 1) = {{ cell.incoming | int }}) as cell_{{ loop.index0 }},
    {% endif %}
{% endfor %}
        alert
    from by_type
),

quantiles as (
    select
{% for cell in layout.cells %}
    {% set entries = 'cell_' ~ loop.index0 %}
    {% for label, percent in quantiles.items() %}
        {% set place %}((len({{ entries }}) - 1) * {{ percent }}){% endset %}
        (
            ({{ entries }}[{{ place }} // 100 + 1] >> 5) * (1 - {{ place }} % 100 / 100)
            + ({{ entries }}[({{ place }} + 99) // 100 + 1] >> 5) * ({{ place }} % 100 / 100)
        ) / 1e4 as {{ m.name('amounts', label, cell) }},
    {% endfor %}
{% endfor %}
        alert
    from by_cell
)

select * from moments inner join quantiles using (alert)
