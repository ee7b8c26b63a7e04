-- One batch's queued rows for analysts: grouped by party, with what is already known of that party.
{% set sender, recipient = ends %}
with listed as (
    select *
    from issued_scores
    where queued and "month" = {{ month | literal }} and batch = {{ batch | literal }}
),

-- A cash account or a payment processor would put unrelated rows into one group.
hubs as (
    select party
    from (select unnest([{{ sender }}, {{ recipient }}]) as party from month_transactions) as month_ends
    where party is not null
    group by party
    having count(*) > greatest(200, 0.05 * (select count(*) from month_transactions))
),

listed_parties as (
    select
        party,
        count(*) as listed_rows
    from (select unnest([{{ sender }}, {{ recipient }}]) as party from listed) as listed_ends
    where party not in (select hubs.party from hubs)
    group by party
),

issued_parties as (
    select
        party,
        max("day") as last_issued
    from (
        select
            unnest([{{ sender }}, {{ recipient }}]) as party,
            "day"
        from issued_scores
        where
            queued
            and issued_at <= (select min(listed.issued_at) from listed)
            and ("month" != {{ month | literal }} or batch < {{ batch | literal }})
    ) as issued_ends
    where party in (select listed_parties.party from listed_parties)
    group by party
),

verdicts as (
    select
        unnest([transactions.{{ sender }}, transactions.{{ recipient }}]) as party,
        outcome_extracts.label,
        outcome_extracts.decided_at
    from transactions
    inner join outcome_extracts on transactions.id = outcome_extracts.id
    union all
    select
        unnest([{{ sender }}, {{ recipient }}]) as party,
        label,
        known_at as decided_at
    from labels
    where label and source = 'register'
),

decided_parties as (
    select
        party,
        'decided ' || case when arg_max(label, (decided_at, label)) then '' else 'not ' end
        || 'suspicious on ' || cast(max(decided_at) as date) as last_verdict
    from verdicts
    where
        party in (select listed_parties.party from listed_parties)
        and decided_at <= (select min(listed.issued_at) from listed)
    group by party
),

party_notes as (
    select
        listed_parties.party,
        listed_parties.listed_rows,
        nullif(
            concat_ws(', ', 'issued before, last for ' || issued_parties.last_issued, decided_parties.last_verdict), ''
        ) as note
    from listed_parties
    left join issued_parties on listed_parties.party = issued_parties.party
    left join decided_parties on listed_parties.party = decided_parties.party
),

worklist as (
    select
        -- A row goes with whichever of its ends has more rows on the list.
        case
            when coalesce(recipients.listed_rows, 0) > coalesce(senders.listed_rows, 0) then recipients.party
            else senders.party
        end as party,
        listed.id,
        listed."day",
        listed."rank",
        listed.score,
        listed.reasons,
        listed.arrival,
        nullif(concat_ws('; ', 'sender ' || senders.note, 'recipient ' || recipients.note), '') as seen_before,
        {% for name in key_facts %}
        listed.{{ name | ident }},
        {% endfor %}
        listed.picked_by,
        listed.model_version,
        listed.model_month,
        cast(null as varchar) as verdict,
        cast(null as date) as decided_at
    from listed
    left join party_notes as senders on listed.{{ sender }} = senders.party
    left join party_notes as recipients on listed.{{ recipient }} = recipients.party
)

select * from worklist
order by max(score) over (partition by coalesce(party, id)) desc, coalesce(party, id), score desc, "day", "rank"
