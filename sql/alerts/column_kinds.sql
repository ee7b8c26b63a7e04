-- The kind of each profile column, as the labelled alerts show it. A few stray words leave numbers numbers.
{% import "alerts/_flags.sql" as flags %}
with cells as (
    select
        unnest({{ keys | literal }}) as column_key,
        unnest([{{ keys | map('ident') | join(', ') }}]) as cell
    from read_alerts
    where label is not null
),

kinds as (
    select
        column_key,
        case
            when bool_and(list_contains({{ (flags.yes + flags.no) | literal }}, lower(cell))) then 'flags'
            when avg(cast(regexp_full_match(
                cell, '[-+−]?\p{Sc}?([0-9]{1,3}([.,\pZ''][0-9]{2,3})+|[0-9]*)[.,]?[0-9]+([eE][-+]?[0-9]+)?\pZ?\p{Sc}?'
            ) as integer)) >= 0.9 then 'numbers'
            else 'categories'
        end as kind
    from cells
    where not list_contains({{ empty_words | literal }}, lower(cell))
    group by column_key
)

select * from kinds
