-- Amount statistics in each cell, without the final burst.
{% import "alerts/history/_macros.sql" as m %}
{% set quantiles = {'10th percentile of amounts': 0.1, 'lower quartile of amounts': 0.25, 'median amount': 0.5, 'upper quartile of amounts': 0.75, '90th percentile of amounts': 0.9} %}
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
    from totals
    where not is_burst
    group by alert
),

cell_quantiles as (
    select
        alert,
        is_incoming,
        kind,
        quantile_cont(cast(amount as float), {{ quantiles.values() | list | literal }}) as quantiles
    from placed
    where not is_burst
    group by grouping sets ((alert), (alert, is_incoming), (alert, kind), (alert, is_incoming, kind))
),

quantiles as (
    select
{% for cell in layout.cells %}
    {% for label in quantiles %}
        max(quantiles[{{ loop.index }}]) filter (
            where is_incoming is not distinct from {{ cell.incoming | literal }}
                and kind is not distinct from {{ cell.kind | literal }}
        ) as {{ m.name('amounts', label, cell) }},
    {% endfor %}
{% endfor %}
        alert
    from cell_quantiles
    group by alert
)

select * from moments inner join quantiles using (alert)
