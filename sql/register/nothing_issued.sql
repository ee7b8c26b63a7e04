-- Stands in for the issued scores of a home that has issued none.
select
    cast(null as varchar) as id,
    cast(null as date) as "day",
    cast(null as timestamp) as issued_at,
    cast(null as boolean) as queued,
    cast(null as varchar) as facts_digest,
    cast(null as bigint) as repeat_number
where false
