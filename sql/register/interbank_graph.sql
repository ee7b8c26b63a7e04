-- Who paid whom, bank to bank, in a span.
with edges as (
    select
        sender_bank as source,
        recipient_bank as target,
        count(*) as weight,
        sum(amount) as amount
    from transactions
    where
        reported_at >= {{ span.start | literal }}
        and reported_at < {{ span.end | literal }}
        and sender_bank is not null
        and recipient_bank is not null
    group by sender_bank, recipient_bank
)

select * from edges
order by source, target
