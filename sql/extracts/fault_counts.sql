-- How many rows of a file have each fault or none, with the first example, commonest first.
select
    fault.reason as reason,
    fault.column_key as column_key,
    count(*) as row_count,
    min(line) as first_line,
    arg_min_null(fault.cell, line) as first_cell,
    bool_or(fault.is_ambiguous) as is_ambiguous
from {{ checked | ident }}
group by all
order by row_count desc, first_line
