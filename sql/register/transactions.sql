-- One month of the register, in the contract's columns and the clock's order.
with month_rows as (
    select
        {% for name in columns %}
        register_extracts.{{ name | ident }}{{ "," if not loop.last }}
        {% endfor %}
    from register_extracts
)

select * from month_rows
order by reported_at, row_key
