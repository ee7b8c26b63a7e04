-- Means of exp(level) and exp(1.5 level) in each cell, which give large amounts back their weight.
{% import "alerts/history/_macros.sql" as m %}
select
{% for cell in layout.cells %}
    {% for total, label in {'exp_sum': 'log mean of exp level', 'steep_exp_sum': 'log mean of exp 1.5 level'}.items() %}
    ln(nullif({{ m.mean(total, m.within(cell)) }}, 0) / 1e6) as {{ m.name('exponentials', label, cell) }},
    {% endfor %}
{% endfor %}
    alert
from cell_totals
group by alert
