-- Sums by alert, direction, type and period: one pass over the transactions serves most families.
{% import "alerts/history/_macros.sql" as m %}
select
    alert,
    is_burst,
    is_incoming,
    kind,
    case
{% for days in periods %}
        when seconds_before <= {{ days * m.day }} then {{ days }}
{% endfor %}
        else {{ periods | last + 1 }}
    end as within_days,
    count(*) as n,
    sum(amount) as amount_sum,
    sum(cast(1e8 * cast(amount as double) * cast(amount as double) as hugeint)) as square_sum,
    min(amount) as smallest,
    max(amount) as largest,
    sum(level) as level_sum,
    sum(cast(1e6 * exp(level / 1e4) as hugeint)) as exp_sum,
    sum(cast(1e6 * exp(1.5 * level / 1e4) as hugeint)) as steep_exp_sum,
    sum(hash(seconds_before, amount)) as row_hash
from placed
group by 1, 2, 3, 4, 5
