-- What was worked out earlier for the rows whose inputs are still the same.
select
    earlier.row_key,
    {% for name, stored_as in columns.items() %}
    earlier.{{ stored_as | ident }} as {{ name | ident }},
    {% endfor %}
    earlier.input_digest
from earlier
inner join model_inputs on earlier.row_key = model_inputs.row_key and earlier.input_digest = model_inputs.input_digest
