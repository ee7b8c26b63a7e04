-- What the survey of the history found. Only labelled alerts decide the cells and the scale.
with learnt_from as (
    select * from survey
    where is_labelled and not is_late
),

types as (
    select type, sum(n) as n
    from learnt_from
    where type is not null
    group by type
),

of_all as (
    select
        count(distinct alert_id) filter (where not is_known) as unknown_alerts,
        min(alert_id) filter (where not is_known) as first_unknown,
        list(distinct direction) filter (where not is_late and direction is not null) as directions,
        coalesce(sum(n) filter (where is_late), 0) as late_transactions,
        coalesce(sum(n) filter (where not is_late), 0) as transactions,
        (select count(*) from alerts) - count(distinct alert_id) filter (where not is_late) as without_history
    from survey
),

of_labelled as (
    select
        coalesce(sum(n), 0) as labelled_transactions,
        sum(incoming) as incoming,
        list(distinct direction) as labelled_directions,
        min(smallest) < 0 and greatest(-min(smallest), max(largest)) <= 20 as looks_like_index,
        (select list(type order by n desc, type) from types) as types
    from learnt_from
)

select * from of_all cross join of_labelled
