-- The history by alert, type and direction: what tells unknown alerts, late rows, the cells and the scale of amounts.
{% import "alerts/history/_macros.sql" as m %}
with cutoffs as (
    select id, label, {{ m.cutoff('date', whole_days) }} as cutoff
    from alerts
),

surveyed as (
    select
        alert_history.alert_id,
        alert_history.type,
        alert_history.direction,
        cutoffs.id is not null as is_known,
        cutoffs.label is not null as is_labelled,
        alert_history.occurred_at > cutoffs.cutoff as is_late,
        count(*) as n,
        count_if(alert_history.is_incoming) as incoming,
        min(alert_history.amount) as smallest,
        max(alert_history.amount) as largest,
        max(alert_history.occurred_at, {{ burst_size | literal }}) as latest
    from alert_history
    left join cutoffs on alert_history.alert_id = cutoffs.id
    group by 1, 2, 3, 4, 5, 6
)

select * from surveyed
