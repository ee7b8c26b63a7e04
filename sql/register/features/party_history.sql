-- What the sender, the recipient and their pair usually do, and how this row compares.
{% import "register/features/macros.sql" as m %}
with reports as (
    select
        row_key,
        epoch_us(reported_at) as tick,
        cast(reported_at as date) as report_day,
        amount,
        -- In millionths, since a sum of integers does not depend on its order.
        cast(1e6 * ln(1 + abs(cast(amount as double))) as bigint) as log_amount,
        {{ m.party("sender") }} as sender,
        {{ m.party("recipient") }} as recipient,
        case when sender is not null and recipient is not null then hash(sender, recipient) end as pair
    from transactions
    where {{ m.within(span, 180) }}
),

{% for end in ["sender", "recipient"] %}
{{ end }}_days as (
    select
        {{ end }},
        report_day,
        count(tick) as reports,
        sum(amount) as total,
        sum(log_amount) as log_total,
        max(amount) as largest
    from reports
    where {{ end }} in (select active.{{ end }} from reports as active where {{ m.since(span, 0, "active.tick") }})
    group by {{ end }}, report_day
),

{{ end }}_habits as (
    select
        {{ end }},
        report_day,
        coalesce(sum(reports) over past, 0) as reports,
        {{ m.ratio("sum(total) over past", "sum(reports) over past") }} as mean_amount,
        exp({{ m.ratio("sum(log_total) over past", "sum(reports) over past") }} / 1e6) as typical_amount,
        max(largest) over past as largest
    from {{ end }}_days
    window past as {{ m.days_before(end, 150) }}
    qualify report_day >= {{ span.start.date() | literal }} - 30
),

{{ end }}_compared as (
    select
        reports.row_key,
        reports.{{ end }},
        reports.tick,
        reports.amount,
        habits.reports as count_150d,
        habits.mean_amount as mean_150d,
        {{ m.ratio("reports.amount", "habits.mean_amount") }} as amount_to_mean,
        (1 + abs(cast(reports.amount as double))) / habits.typical_amount as amount_to_typical,
        {{ m.ratio("reports.amount", "habits.largest") }} as amount_to_max
    from reports
    inner join {{ end }}_habits as habits
        on reports.{{ end }} = habits.{{ end }} and reports.report_day = habits.report_day
    where {{ m.since(span, 30, "reports.tick") }}
),

{{ end }}_history as (
    select
        row_key,
{% for days in [1, 7, 30] %}
        count(tick) over {{ m.last_days(end, days) }} as {{ end }}_count_{{ days }}d,
        sum(amount) over {{ m.last_days(end, days) }} as {{ end }}_sum_{{ days }}d,
{% endfor %}
        max(amount) over {{ m.last_days(end, 30) }} as {{ end }}_max_30d,
        {{ m.hours("tick - max(tick) over " ~ m.earlier(end, 30)) }} as {{ end }}_idle_hours,
        count(case when amount_to_mean >= 3 then 1 end) over {{ m.earlier(end, 14) }} as {{ end }}_spikes_14d,
        max(amount_to_mean) over {{ m.earlier(end, 7) }} as {{ end }}_peak_7d,
        count_150d as {{ end }}_count_150d,
        mean_150d as {{ end }}_mean_150d,
        amount_to_mean as {{ end }}_amount_to_mean,
        amount_to_typical as {{ end }}_amount_to_typical,
        amount_to_max as {{ end }}_amount_to_max
    from {{ end }}_compared
    qualify {{ m.since(span) }}
),

{% endfor %}
pair_days as (
    select pair, report_day, count(tick) as reports, sum(amount) as total
    from reports
    where pair in (select active.pair from reports as active where {{ m.since(span, 0, "active.tick") }})
    group by pair, report_day
),

pair_habits as (
    select
        pair,
        report_day,
        coalesce(sum(reports) over past, 0) as reports,
        {{ m.ratio("sum(total) over past", "sum(reports) over past") }} as mean_amount,
        report_day - max(report_day) over past as idle_days,
        report_day - min(report_day) over past as days_known
    from pair_days
    window past as {{ m.days_before("pair", 150) }}
    qualify report_day >= {{ span.start.date() | literal }}
),

pair_history as (
    select
        row_key,
        count(tick) over {{ m.last_days("pair", 1) }} as pair_count_1d,
        count(tick) over {{ m.last_days("pair", 7) }} as pair_count_7d,
        count(tick) over {{ m.last_days("pair", 30) }} as pair_count_30d,
        sum(amount) over {{ m.last_days("pair", 30) }} as pair_sum_30d
    from reports
    where pair is not null and {{ m.since(span, 30) }}
    qualify {{ m.since(span) }}
),

history as (
    select
        reports.row_key,
        sender_history.* exclude (row_key),
        recipient_history.* exclude (row_key),
        pair_history.* exclude (row_key),
        pair_habits.reports as pair_count_150d,
        pair_habits.idle_days as pair_idle_days,
        pair_habits.days_known as pair_days_known,
        {{ m.ratio("reports.amount", "pair_habits.mean_amount") }} as pair_amount_to_mean
    from reports
    left join sender_history on reports.row_key = sender_history.row_key
    left join recipient_history on reports.row_key = recipient_history.row_key
    left join pair_history on reports.row_key = pair_history.row_key
    left join pair_habits on reports.pair = pair_habits.pair and reports.report_day = pair_habits.report_day
    where {{ m.since(span, 0, "reports.tick") }}
)

{{ m.select_features(features, "history") }}
