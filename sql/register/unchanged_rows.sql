-- What was worked out earlier for the rows whose inputs are still the same.
select
    earlier.row_key,
    {% for name, stored_as in columns.items() %}
    earlier.{{ stored_as | ident }} as {{ name | ident }},
    {% endfor %}
    earlier.input_digest
from earlier
semi join {{ current }} as now on earlier.row_key = now.row_key and earlier.input_digest = now.input_digest
