-- Positives among the labels that were known before the row's day.
{% import "register/features/macros.sql" as m %}
{% set age = "wanted.report_day - days.known_day" %}
{% macro hashed_keys() %}
{% for group, key in groups.items() %}
        case when {{ key | join(" is not null and ") }} is not null then hash({{ key | join(", ") }}) end as {{ group }}_key,
{% endfor %}
        {{ m.party("sender") }} as sender,
        {{ m.party("recipient") }} as recipient,
{% endmacro %}
with scored as (
    select
        row_key,
        epoch_us(reported_at) as tick,
        cast(reported_at as date) as report_day,
{{ hashed_keys() }}
        amount
    from transactions
    where {{ m.within(span) }}
),

-- Few rows have a second event, so only theirs are sorted.
overruled as (
    select row_key, known_at, lead(known_at) over (partition by row_key order by known_at) as overruled_at
    from labels
    where {{ m.within(span, 172, "known_at") }} and hash(row_key) in (
        select hash(twice.row_key)
        from labels as twice
        where {{ m.within(span, 172, "twice.known_at") }}
        group by hash(twice.row_key)
        having count(*) > 1
    )
),

-- An event counts from the day after `known_day` up to and including `last_day`.
events as (
    select
        labels.label,
{{ hashed_keys() }}
        labels.amount,
        cast(labels.known_at as date) as known_day,
        coalesce(cast(overruled.overruled_at as date), date '9999-12-31') as last_day
    from labels
    left join overruled on labels.row_key = overruled.row_key and labels.known_at = overruled.known_at
    where {{ m.within(span, 172, "labels.known_at") }} and labels.label is not null
),

{% for group in groups %}
{% set key = group ~ "_key" %}
{{ group }}_days as (
    select {{ key }}, known_day, last_day, count(*) as known, count(case when label then 1 end) as positives
    from events
    where {{ key }} in (select risky.{{ key }} from events as risky where risky.label)
    group by {{ key }}, known_day, last_day
),

{{ group }}_risk as (
    select
        wanted.{{ key }},
        wanted.report_day,
        sum(days.positives) as positives_150d,
        sum(days.positives) / (sum(days.known) + 20) as rate_150d,
        sum(case when {{ age }} <= 30 then days.positives end)
            / (sum(case when {{ age }} <= 30 then days.known end) + 20) as rate_30d
    from (select distinct {{ key }}, report_day from scored) as wanted
    inner join {{ group }}_days as days
        on wanted.{{ key }} = days.{{ key }} and {{ age }} between 1 and 150 and wanted.report_day <= days.last_day
    group by wanted.{{ key }}, wanted.report_day
),

{% endfor %}
{% if parties %}
{% include "register/features/party_risk.sql" %}

{% endif %}
risks as (
    select
        scored.row_key
{% for group, key in groups.items() %}
{% for measure in ["positives_150d", "rate_30d", "rate_150d"] %}
        , case when scored.{{ group }}_key is not null then coalesce({{ group }}_risk.{{ measure }}, 0) end as {{ group }}_{{ measure }}
{% endfor %}
{% endfor %}
{% if parties %}
{% for end in ["sender", "recipient"] %}
{% for measure in ["positives_7d", "positives_30d", "positives_150d", "positives_sent_150d", "rate_7d", "rate_30d"] %}
        , case when scored.{{ end }} is not null then coalesce({{ end }}_risk.{{ measure }}, 0) end as {{ end }}_{{ measure }}
{% endfor %}
{% for measure in ["days_since_positive", "days_of_positives", "positive_streak_days", "positive_amount"] %}
        , {{ end }}_risk.{{ measure }} as {{ end }}_{{ measure }}
{% endfor %}
        , {{ m.ratio("scored.amount", end ~ "_risk.positive_amount") }} as {{ end }}_amount_to_positive
{% for measure in ["risky_in_7d", "risky_in_21d", "risky_out_7d", "risky_out_21d"] %}
        , case when scored.{{ end }} is not null then coalesce({{ end }}_exposure.{{ measure }}, 0) end as {{ end }}_{{ measure }}
{% endfor %}
{% endfor %}
{% for days in [30, 150] %}
        , case
            when scored.sender is not null and scored.recipient is not null
                then least(coalesce(sender_risk.positives_{{ days }}d, 0), coalesce(recipient_risk.positives_{{ days }}d, 0))
        end as both_ends_positives_{{ days }}d
{% endfor %}
{% endif %}
    from scored
{% for group, key in groups.items() %}
    left join {{ group }}_risk
        on scored.{{ group }}_key = {{ group }}_risk.{{ group }}_key and scored.report_day = {{ group }}_risk.report_day
{% endfor %}
{% for end in ["sender", "recipient"] if parties %}
    left join party_risk as {{ end }}_risk on scored.{{ end }} = {{ end }}_risk.party and scored.report_day = {{ end }}_risk.report_day
    left join exposure as {{ end }}_exposure on scored.{{ end }} = {{ end }}_exposure.party and scored.tick = {{ end }}_exposure.tick
{% endfor %}
)

{{ m.select_features(features, "risks") }}
