-- The first row of a file that could not be read.
select line, reason
from {{ view | ident }}
order by line
limit 1
