-- The rows in which `measures/chains.py` follows chains. In each chain, a party is one for each kind of payment.
{% import "register/features/macros.sql" as m %}
select
{% for chain, column in chains.items() %}
{% set kind = ", source." ~ column | ident if column is not none else "" %}
{% for end in ["sender", "recipient"] %}
    case when source.{{ end }} is not null then hash(source.{{ end }}{{ kind }}) else 0 end as {{ chain }}_{{ end }},
{% endfor %}
{% endfor %}
    {{ m.measured_row(span) }}
from transactions as source
where {{ m.within(span, 30, "source.reported_at") }}
