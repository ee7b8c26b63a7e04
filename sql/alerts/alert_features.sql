-- One row for each alert, with its profile and every history family. Without a history the latter are null.
select
    alerts.*,
{% if has_date %}
    month(alerts.date) as "date: month of the alert",
    isodow(alerts.date) as "date: weekday of the alert",
    year(alerts.date) as "date: year of the alert",
{% endif %}
{% for family, names in families.items() %}
    {% for name in names %}
    cast({{ family }}.{{ name | ident }} as float) as {{ name | ident }},
    {% endfor %}
{% endfor %}
    {{ 'digests.history_digest' if families else 'cast(null as varchar)' }} as history_digest
from alerts
{% for family in families %}
left join {{ family }} on alerts.number = {{ family }}.alert
{% endfor %}
{% if families %}
left join digests on alerts.number = digests.alert
{% endif %}
order by alerts.number
