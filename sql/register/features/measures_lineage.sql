-- Never run. It stands for the Python step in the lineage, where each measure counts as reading every input.
select
    row_key
{% for feature in features %}
    , measured as {{ feature.name | ident }}
{% endfor %}
from (select row_key, trailing_windows({{ inputs | join(", ") }}) as measured from {{ source }}) as in_python
