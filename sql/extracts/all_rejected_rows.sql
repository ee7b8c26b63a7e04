-- The rejected rows of all accepted files.
{% if any %}
select file, line, reason, content
from rejected
order by file, line, content
{% else %}
select '' as file, cast(0 as bigint) as line, '' as reason, '' as content
where false
{% endif %}
