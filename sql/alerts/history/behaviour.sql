-- Money passed on (within a tenth of a level) or cashed out soon after it came in, and amounts that repeat.
{% import "alerts/history/_macros.sql" as m %}
{% set reach, similar = 72 * 3600, 1000 %}
with flows as not materialized (
    select
        rowid as transaction,
        alert,
        seconds_before,
        (seconds_before + {{ m.day }}) // {{ reach }} as slot,
        is_incoming,
        list_contains({{ layout.cash_kinds | literal }}, kind) as is_cash,
        level
    from placed
    where not is_burst
),

-- Slots of 72 hours keep the join from comparing every pair of an alert's transactions.
payments as (
    select transaction, alert, seconds_before, is_cash, level, unnest([slot, slot + 1]) as slot
    from flows
    where not is_incoming
),

matches as (
    select
        payments.alert,
        min(receipts.seconds_before - payments.seconds_before)
            filter (where abs(receipts.level - payments.level) <= {{ similar }}) as passed_after,
        min(receipts.seconds_before - payments.seconds_before)
            filter (where payments.is_cash and not receipts.is_cash) as cashed_after
    from flows as receipts
    inner join payments on receipts.alert = payments.alert and receipts.slot = payments.slot
    where receipts.is_incoming
        and receipts.seconds_before - payments.seconds_before between 0 and {{ reach }}
        and (payments.is_cash or abs(receipts.level - payments.level) <= {{ similar }})
    group by payments.alert, payments.transaction
),

counts as (
    select
{% for hours in (1, 24, 72) %}
        count(*) filter (where passed_after <= {{ hours * 3600 }}) as passed_{{ hours }},
        count(*) filter (where cashed_after <= {{ hours * 3600 }}) as cashed_{{ hours }},
{% endfor %}
        alert
    from matches
    group by alert
),

neighbours as (
    select
        alert,
        unnest(entries) >> 5 as amount,
        unnest(entries[2:]) >> 5 as next_amount
    from sorted_amounts
),

reuses as (
    select alert, count(*) as n
    from neighbours
    where amount = next_amount
    group by alert, amount
),

repeats as (
    select alert, sum(n) as reuses, count(*) as reused_amounts, max(n) as most_reuses
    from reuses
    group by alert
),

balances as (
    select
        alert,
        sum(n) as transactions,
        {{ m.count('not is_incoming') }} as payments,
        cast(coalesce(sum(exp_sum) filter (where is_incoming), 0) as double)
            / nullif(cast(sum(exp_sum) as double), 0) as incoming_share
    from cell_totals
    group by alert
),

behaviour as (
    select
{% for hours in (1, 24, 72) %}
        coalesce(passed_{{ hours }}, 0) as {{ m.name('behaviour', 'payments that pass a receipt on within %d h' % hours) }},
        coalesce(passed_{{ hours }}, 0) / nullif(payments, 0)
            as {{ m.name('behaviour', 'share of payments that pass a receipt on within %d h' % hours) }},
    {% if layout.cash_kinds %}
        coalesce(cashed_{{ hours }}, 0) as {{ m.name('behaviour', 'cash withdrawals within %d h of a receipt' % hours) }},
    {% endif %}
{% endfor %}
        coalesce(reuses, 0) / transactions as {{ m.name('behaviour', 'share of transactions that repeat an amount') }},
        transactions - coalesce(reuses + reused_amounts, 0) as {{ m.name('behaviour', 'number of amounts used once') }},
        1 + coalesce(most_reuses, 0) as {{ m.name('behaviour', 'most uses of one amount') }},
        incoming_share as {{ m.name('behaviour', 'incoming share of turnover') }},
        alert
    from balances
    left join repeats using (alert)
    left join counts using (alert)
)

select * from behaviour
