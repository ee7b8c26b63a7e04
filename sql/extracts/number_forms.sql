-- How many numbers of a column fit only a decimal point or only a comma, and the first that fits both.
{% import "extracts/_cells.sql" as cell %}
with numbers as (
    select line, {{ column.key }} as written, {{ cell.bare_number(column.key) }} as bare
    from cells
    where {{ column.key }} is not null
),

forms as (
    select
        line,
        written,
        regexp_full_match(bare, {{ cell.with_mark['.'] | literal }}) as fits_point,
        regexp_full_match(bare, {{ cell.with_mark[','] | literal }}) as fits_comma,
        contains(bare, '.') or contains(bare, ',') as has_mark,
        case
            when bare != written then nullif(regexp_extract(written, {{ cell.currency | literal }}), '')
        end as currency
    from numbers
)

select
    count(*) filter (fits_point and not fits_comma) as point_only,
    count(*) filter (fits_comma and not fits_point) as comma_only,
    arg_min(written, line) filter (fits_point and fits_comma and has_mark) as unclear,
    min(line) filter (fits_point and fits_comma and has_mark) as unclear_line,
    list(distinct currency) filter (currency is not null) as currencies
from forms
