-- The rows in force of every incoming id: those of its last delivery that changed it, with their labels' history.
with versions as (
    select delivered.*
    from delivered
    semi join (select id, delivery from redelivered where is_duplicate is not true) as changes using (id, delivery)
),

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
    qualify changed_at is null or label is distinct from lag(label) over (partition by row_key order by delivery)
),

histories as (
    select row_key, list(struct_pack(label := label, changed_at := changed_at) order by delivery) as label_history
    from label_changes
    group by row_key
    having count(*) > 1
),

in_force as (
    select versions.* replace (coalesce(histories.label_history, versions.label_history) as label_history)
    from versions
    semi join (select id, delivery from redelivered where is_in_force) as chosen using (id, delivery)
    left join histories using (row_key)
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
