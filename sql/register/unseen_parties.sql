-- How often a span names a party, and how often one that the days before the span did not name.
with mentions as (
    select
        reported_at,
        unnest([sender, recipient]) as party
    from transactions
    where
        reported_at >= {{ span.start | literal }} - to_days({{ days | literal }})
        and reported_at < {{ span.end | literal }}
),

parties as (
    select
        count(*) filter (where reported_at >= {{ span.start | literal }}) as mentions_in_span,
        min(reported_at) < {{ span.start | literal }} as is_seen
    from mentions
    where party is not null
    group by party
),

unseen_parties as (
    select
        coalesce(sum(mentions_in_span), 0) as mentions,
        coalesce(sum(mentions_in_span) filter (where not is_seen), 0) as unseen
    from parties
)

select * from unseen_parties
