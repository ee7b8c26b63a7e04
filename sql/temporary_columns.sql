-- The columns of every table and view that a step has defined.
select
    table_name,
    list(column_name order by column_index) as column_names
from duckdb_columns()
where not internal
group by table_name
