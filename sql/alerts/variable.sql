-- An analytic variable of each alert, as if it alone were added to the frozen `reference` ahead of its equals.
with ordered as (
    select
        part,
        place,
        row_number() over through as n,
        sum(value) over through as total,
        value as previous,
        sum(value) over recent as recent_total,
        count(*) over recent as recent_n,
        lead(place) over through as next_place
    from reference
    window
        through as (partition by part order by place, value rows unbounded preceding),
        recent as (partition by part order by place, value rows {{ variable.window - 2 }} preceding)
),

last_of_equals as (
    select * from ordered
    where next_place is distinct from place
),

placed as (
    select
        subjects.position,
{% set own = 'subjects.value' %}
        {{ {
            'cumulative_sum': 'coalesce(total, 0) + ' ~ own,
            'cumulative_mean': '(coalesce(total, 0) + %s) / (coalesce(n, 0) + 1)' % own,
            'rolling_mean': '(coalesce(recent_total, 0) + %s) / (coalesce(recent_n, 0) + 1)' % own,
            'difference': own ~ ' - previous',
            'rank': 'coalesce(n, 0) + 1',
        }[variable.function] }} as result
    from subjects
    asof left join last_of_equals
        on subjects.part = last_of_equals.part and subjects.place > last_of_equals.place
)

select position, cast(result as double) as result
from placed
