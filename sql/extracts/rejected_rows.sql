-- The rows of a file that could not be read, with the reason and their cells.
select line, fault.reason as reason, content
from {{ checked | ident }}
where fault is not null
