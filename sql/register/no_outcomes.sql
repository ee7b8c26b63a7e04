-- Stands in for the outcomes of a home that has none.
select
    cast(null as varchar) as id,
    cast(null as boolean) as label,
    cast(null as timestamp) as decided_at
where false
