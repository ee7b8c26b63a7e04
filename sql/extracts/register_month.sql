-- One month of the register: the resolved rows that fall in it, and the stored rows of all other ids.
{% set listed = names | map('ident') | join(', ') %}
with month_rows as (
    select {{ listed }}
    from resolved
    where reported_at >= {{ span.start | literal }} and reported_at < {{ span.end | literal }}
{% if has_stored %}
    union all
    select {{ listed }}
    from stored
    anti join redelivered using (id)
{% endif %}
)

select * from month_rows
order by reported_at, row_key
