-- The month's rows that have not been issued in their present form, or that have entered the queue since.
with digested_rows as (
    select
        *,
        md5(cast([
            cast(occurred_at as varchar), cast(amount as varchar), sender, recipient, sender_bank, recipient_bank
        ] as varchar)) as facts_digest
    from month_transactions
),

-- A message may hold several rows, even identical ones.
numbered_rows as (
    select
        *,
        row_number() over (partition by id, facts_digest order by row_key) as repeat_number
    from digested_rows
),

issued_forms as (
    select
        id,
        facts_digest,
        repeat_number,
        bool_or(queued) as was_queued
    from issued_scores
    where id in (select month_transactions.id from month_transactions)
    group by id, facts_digest, repeat_number
),

-- One row with a date in the future must not make all others late.
progress as (
    select max("day") as newest_day
    from issued_scores
    where "day" <= issued_at
),

to_issue as (
    select
        numbered_rows.*,
        case
            when issued_forms.id is not null then 'rescored'
            when numbered_rows.id in (select forms.id from issued_forms as forms) then 'corrected'
            when cast(numbered_rows.reported_at as date) < (select progress.newest_day from progress) then 'late'
            else 'new'
        end as arrival
    from numbered_rows
    left join issued_forms
        on
            numbered_rows.id = issued_forms.id
            and numbered_rows.facts_digest = issued_forms.facts_digest
            and numbered_rows.repeat_number = issued_forms.repeat_number
    where
        issued_forms.id is null
        or (not issued_forms.was_queued and numbered_rows.row_key in (select review_queue.row_key from review_queue))
)

select * from to_issue
