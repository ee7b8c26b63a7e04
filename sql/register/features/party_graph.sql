-- How alike the two ends were in the graph of parties before the row's month.
{% import "register/features/macros.sql" as m %}
with reports as (
    select row_key, date_trunc('month', reported_at) as month_start, sender, recipient
    from transactions
    where {{ m.within(span) }}
),

likeness as (
    select
        reports.row_key,
        case when reports.sender is not null then payer.party is not null end as sender_in_graph,
        case when reports.recipient is not null then payee.party is not null end as recipient_in_graph,
        list_cosine_similarity(payer.vector, payee.vector) as party_cosine
    from reports
    left join party_vectors as payer on reports.month_start = payer.month_start and reports.sender = payer.party
    left join party_vectors as payee on reports.month_start = payee.month_start and reports.recipient = payee.party
)

{{ m.select_features(features, "likeness") }}
