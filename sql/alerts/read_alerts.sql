-- The rows of all files of alerts, numbered in the order of the files.
with delivered as (
{% for view, file in views.items() %}
    select
        *,
        {{ file | literal }} as file,
        {{ loop.index }} as file_number
    from {{ view | ident }}
    {{ 'union all' if not loop.last }}
{% endfor %}
),

numbered as (
    select
        *,
{% if not columns.id %}
        cast(row_number() over (order by file_number, line) as varchar) as id,
{% endif %}
        row_number() over (order by file_number, line) as number
    from delivered
)

select * from numbered
