-- The rows of some parsed files, each with its file's place in the order of deliveries.
select *, list_extract({{ deliveries | literal }}, cast(file_index as bigint) + 1) as delivery
from {{ rows }}
