-- A family's month: the rows just worked out, and those kept from before.
select * from computed
{% if kept_before %}
union all
select * from earlier
where row_key in (
    select transactions.row_key from transactions
    where transactions.reported_at < {{ kept_before | literal }}
)
{% endif %}
order by row_key
