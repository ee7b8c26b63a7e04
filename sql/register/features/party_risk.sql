-- Steps of known_risk, from `events` to `party_risk` and `exposure`: a party's positives and its neighbours'.
{% import "register/features/macros.sql" as m %}
{% set age = "wanted.report_day - days.known_day" %}
party_events as (
    select sender as party, true as is_sender, label, amount, known_day, last_day from events
    union all
    select recipient as party, false as is_sender, label, amount, known_day, last_day from events
    where recipient is distinct from sender
),

-- Negatives matter only for 30 days, and only to a party that has a positive.
party_days as (
    select
        party,
        known_day,
        last_day,
        count(*) as known,
        count(case when label then 1 end) as positives,
        count(case when label and is_sender then 1 end) as positives_sent,
        sum(case when label then amount end) as positive_total
    from party_events
    where party in (select risky.party from party_events as risky where risky.label)
        and (label or known_day >= {{ span.start.date() | literal }} - 30)
    group by party, known_day, last_day
),

scored_ends as (
    select sender as party, report_day, tick from scored
    union all
    select recipient as party, report_day, tick from scored
),

party_totals as (
    select
        wanted.party,
        wanted.report_day,
{% for days in [7, 30] %}
        sum(case when {{ age }} <= {{ days }} then days.positives end) as positives_{{ days }}d,
        sum(case when {{ age }} <= {{ days }} then days.known end) as known_{{ days }}d,
{% endfor %}
        sum(days.positives) as positives_150d,
        sum(days.positives_sent) as positives_sent_150d,
        sum(case when {{ age }} <= 30 then days.positive_total end) as positive_total,
        min(case when days.positives > 0 then {{ age }} end) as newest_positive,
        max(case when days.positives > 0 and {{ age }} <= 30 then {{ age }} end) as oldest_positive,
        min(case when days.positives < days.known and {{ age }} <= 30 then {{ age }} end) as newest_negative
    from (select distinct party, report_day from scored_ends) as wanted
    inner join party_days as days
        on wanted.party = days.party and wanted.report_day <= days.last_day
            and {{ age }} between 1 and case when days.positives > 0 then 150 else 30 end
    group by wanted.party, wanted.report_day
),

party_risk as (
    select
        party,
        report_day,
        positives_7d,
        positives_30d,
        positives_150d,
        positives_sent_150d,
        positives_7d / (known_7d + 1) as rate_7d,
        positives_30d / (known_30d + 1) as rate_30d,
        newest_positive as days_since_positive,
        oldest_positive as days_of_positives,
        case when positives_30d > 0 then coalesce(newest_negative, 31) - newest_positive end as positive_streak_days,
        {{ m.ratio("positive_total", "positives_30d") }} as positive_amount
    from party_totals
),

-- Only a contact with a party that has a positive can matter.
reports as (
    select sender, recipient, tick
    from (
        select
            {{ m.party("source.sender") }} as sender,
            {{ m.party("source.recipient") }} as recipient,
            epoch_us(source.reported_at) as tick
        from transactions as source
        where {{ m.within(span, 172, "source.reported_at") }}
    ) as every_report
    where sender in (select risky.party from party_days as risky) or recipient in (select risky.party from party_days as risky)
),

{{ m.contacts(span, 21) }},

new_contacts as (
    select sender, recipient, tick, cast(make_timestamp(tick) as date) as report_day
    from contacts
    where is_new
),

new_legs as (
    select sender as party, recipient as counterparty, tick, report_day, 0 as risky_in, 1 as risky_out from new_contacts
    union all
    select recipient as party, sender as counterparty, tick, report_day, 1 as risky_in, 0 as risky_out from new_contacts
),

-- First contacts with a party that had a known positive on the day of the contact.
risky_legs as (
    select wanted.party, wanted.tick, wanted.risky_in, wanted.risky_out
    from new_legs as wanted
    semi join (select party, known_day, last_day from party_days where positives > 0) as days
        on wanted.counterparty = days.party and {{ age }} between 1 and 150 and wanted.report_day <= days.last_day
),

exposure_moments as (
    select party, tick, sum(risky_in) as risky_in, sum(risky_out) as risky_out
    from (
        select party, tick, risky_in, risky_out from risky_legs
        union all
        select party, tick, 0 as risky_in, 0 as risky_out
        from scored_ends
        where party in (select exposed.party from risky_legs as exposed)
    ) as moments
    group by party, tick
),

exposure as (
    select
        party,
{% for days in [7, 21] %}
        sum(risky_in) over {{ m.last_days("party", days) }} as risky_in_{{ days }}d,
        sum(risky_out) over {{ m.last_days("party", days) }} as risky_out_{{ days }}d,
{% endfor %}
        tick
    from exposure_moments
),
