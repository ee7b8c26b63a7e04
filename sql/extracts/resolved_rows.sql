-- The rows in force of every incoming id: those of its last delivery that changed it, with their labels' history.
with versions as (
    select delivered.*
    from delivered
    semi join (select id, delivery from redelivered where is_duplicate is not true) as changes using (id, delivery)
),

-- An empty label is not yet known, so after the first delivery it changes nothing.
label_changes as (
    select
        row_key,
        delivery,
        label,
        case
            when delivery > min(delivery) over (partition by row_key)
                then list_extract(cast({{ as_of | literal }} as timestamp[]), delivery + 1)
        end as changed_at
    from versions
    qualify changed_at is null or (
        label is not null
        and label is distinct from lag(label ignore nulls) over (partition by row_key order by delivery)
    )
),

histories as (
    select
        row_key,
        arg_max(label, delivery) as label,
        list(struct_pack(label := label, changed_at := changed_at) order by delivery) as label_history
    from label_changes
    group by row_key
),

in_force as (
    select versions.* replace (histories.label as label, histories.label_history as label_history)
    from versions
    semi join (select id, delivery from redelivered where is_in_force) as chosen using (id, delivery)
    inner join histories using (row_key)
),

delivered_once as (
    select delivered.*
    from delivered
    anti join redelivered using (id)
    where delivery >= {{ merged | literal }}
)

select * from delivered_once
union all
select * from in_force
