-- Label events that became known in a span. A row's latest known event is its label.
{% set delay = "to_days(" ~ (delay_days | literal) ~ ")" %}
with decisions as (
    select
        id,
        decided_at,
        -- Of two verdicts of one moment, the suspicious one stands.
        bool_or(label) as label
    from outcome_extracts
    group by id, decided_at
),

-- Found by two columns, so that the rest of the history is not read.
revisited_ids as (
    select id from transactions
    where reported_at < {{ span.start | literal }} - {{ delay }} and len(label_history) > 1
    union
    select id from decisions
    where decided_at >= {{ span.start | literal }} and decided_at < {{ span.end | literal }}
),

concerned_rows as (
    select *
    from transactions
    where
        reported_at >= {{ span.start | literal }} - {{ delay }}
        and reported_at < {{ span.end | literal }}
    union all
    select transactions.*
    from transactions
    semi join revisited_ids on transactions.id = revisited_ids.id
    where transactions.reported_at < {{ span.start | literal }} - {{ delay }}
),

deliveries as (
    select
        row_key,
        reported_at,
        unnest(label_history) as delivery,
        generate_subscripts(label_history, 1) as delivery_number
    from concerned_rows
),

register_events as (
    select
        row_key,
        delivery_number,
        struct_extract(delivery, 'label') as delivered_label,
        case
            when delivery_number = 1 then reported_at + {{ delay }}
            else greatest(struct_extract(delivery, 'changed_at'), reported_at)
        end as known_at
    from deliveries
),

events as (
    select
        row_key,
        coalesce(delivered_label, {{ unreviewed | literal }}) as label,
        known_at,
        case when delivered_label is null then 'unreviewed' else 'register' end as source,
        delivery_number as precedence,
        known_at as decided_at
    from register_events
    where delivery_number > 1 or coalesce(delivered_label, {{ unreviewed | literal }}) is not null
    union all
    select
        concerned_rows.row_key,
        decisions.label,
        greatest(decisions.decided_at, concerned_rows.reported_at) as known_at,
        'outcome' as source,
        -- Above any number of deliveries: an outcome overrules the register.
        1000000 as precedence,
        decisions.decided_at
    from concerned_rows
    inner join decisions on concerned_rows.id = decisions.id
),

-- An event that was overruled before it became known never counts.
standing_events as (
    select
        row_key,
        label,
        known_at,
        source
    from events
    window overruling as (
        partition by row_key order by precedence desc, decided_at desc
        rows between unbounded preceding and 1 preceding
    )
    qualify coalesce(known_at < min(known_at) over overruling, true)
),

labels as (
    select
        standing_events.row_key,
        concerned_rows.id,
        standing_events.label,
        standing_events.known_at,
        standing_events.source,
        concerned_rows.reported_at,
        concerned_rows.amount,
        concerned_rows.sender,
        concerned_rows.recipient,
        concerned_rows.sender_bank,
        concerned_rows.recipient_bank,
        concerned_rows.sender_country,
        concerned_rows.recipient_country,
        concerned_rows.reporter_type
    from standing_events
    inner join concerned_rows on standing_events.row_key = concerned_rows.row_key
    where
        standing_events.known_at >= {{ span.start | literal }}
        and standing_events.known_at < {{ span.end | literal }}
)

select * from labels
order by known_at, row_key
