-- The register as it would be with a file taken in: its messages replace the stored ones of the same id.
with kept_rows as (
    select * from register_extracts
    where id not in (select new_rows.id from new_rows)
),

-- A stored row keeps the labels that it has, and the times at which they became known.
delivered_rows as (
    select new_rows.* replace (coalesce(stored.label_history, new_rows.label_history) as label_history)
    from new_rows
    left join register_extracts as stored on new_rows.row_key = stored.row_key
)

select * from kept_rows
union all by name
select * from delivered_rows
