-- The totals before the burst over all periods, for the families that take many figures of each cell.
select
    alert,
    is_incoming,
    kind,
    cast(sum(n) as bigint) as n,
{% for total in ['amount_sum', 'square_sum', 'level_sum', 'exp_sum', 'steep_exp_sum'] %}
    sum({{ total }}) as {{ total }},
{% endfor %}
    min(smallest) as smallest,
    max(largest) as largest
from totals
where not is_burst
group by alert, is_incoming, kind
