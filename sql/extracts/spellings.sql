-- The distinct values of a column; of a time, the distinct dates. The limit is beyond any column of real ones.
{% import "extracts/_cells.sql" as cell %}
select
    {{ cell.day(column.key) if column.field.kind == 'time' else column.key }} as spelling,
    count(*) as row_count,
    min(line) as first_line
from cells
where {{ column.key }} is not null
group by spelling
order by row_count desc, first_line
limit 100000
