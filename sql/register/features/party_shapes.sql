-- The cycles and fans that each edge of a span completes. `given_links` holds few edges of any one party.
with links as (
    select edge, sender, recipient, tick, tick // {{ reach }} as block, is_new from given_links
),

-- A link meets later ones of its own block of time and the next, which makes a range an equality.
earlier_links as (
    select sender, recipient, tick, block, is_new from links
    union all
    select sender, recipient, tick, block + 1 as block, is_new from links
),

-- origin -> middle -> target, in time order. Of repeated first steps, the latest fits wherever any does.
relays as (
    select
        inward.sender as origin,
        onward.sender as middle,
        onward.recipient as target,
        onward.edge,
        onward.tick,
        onward.block,
        max(inward.tick) as first_tick,
        max(case when inward.is_new and onward.is_new then inward.tick end) as new_first_tick
    from links as onward
    inner join earlier_links as inward on onward.sender = inward.recipient and onward.block = inward.block
    where onward.tick - inward.tick between 0 and {{ reach }} - 1 and inward.sender <> onward.recipient
    group by inward.sender, onward.sender, onward.recipient, onward.edge, onward.tick, onward.block
),

earlier_relays as (
    select origin, middle, target, tick, block, first_tick, new_first_tick from relays
    union all
    select origin, middle, target, tick, block + 1 as block, first_tick, new_first_tick from relays
),

-- One sender's first payments to two recipients.
forks as (
    select
        later.edge,
        later.sender,
        later.recipient,
        least(later.recipient, sooner.recipient) as lower_recipient,
        greatest(later.recipient, sooner.recipient) as upper_recipient,
        sooner.tick as first_tick,
        later.tick
    from links as later
    inner join earlier_links as sooner on later.sender = sooner.sender and later.block = sooner.block
    where later.is_new and sooner.is_new and later.recipient <> sooner.recipient
        and later.tick - sooner.tick between 0 and {{ reach }} - 1
),

-- `via` and `beyond` are the parties that tell one instance of a shape from another.
instances as (
    select 'cycle of 3' as shape, links.edge, links.tick, relays.middle as via, null as beyond
    from earlier_relays as relays
    inner join links on relays.origin = links.recipient and relays.target = links.sender and relays.block = links.block
    where relays.tick <= links.tick and links.tick - relays.first_tick < {{ reach }}
    union all
    select 'cycle of 4' as shape, own.edge, own.tick, other.middle as via, other.target as beyond
    from relays as own
    inner join earlier_relays as other on own.origin = other.target and own.target = other.origin and own.block = other.block
    where own.middle <> other.middle and other.tick <= own.first_tick and own.tick - other.first_tick < {{ reach }}
    union all
    select 'parallel route' as shape, own.edge, own.tick, other.middle as via, null as beyond
    from relays as own
    inner join earlier_relays as other on own.origin = other.origin and own.target = other.target and own.block = other.block
    where own.new_first_tick is not null and other.new_first_tick is not null and own.middle <> other.middle
        and other.tick <= own.tick and own.tick - other.new_first_tick < {{ reach }}
    union all
    select
        'shared payer' as shape, own.edge, own.tick, other.sender as via,
        case when own.recipient = own.lower_recipient then own.upper_recipient else own.lower_recipient end as beyond
    from forks as own
    inner join forks as other
        on own.lower_recipient = other.lower_recipient and own.upper_recipient = other.upper_recipient
    where own.sender <> other.sender and other.tick <= own.tick and own.tick - other.first_tick < {{ reach }}
),

distinct_instances as (
    select distinct shape, edge, via, beyond
    from instances
    where tick >= {{ start }}
),

shapes as (
    select
        edge,
        count(case when shape = 'cycle of 3' then 1 end) as cycles_of_3,
        count(case when shape = 'cycle of 4' then 1 end) as cycles_of_4,
        count(case when shape = 'parallel route' then 1 end) as parallel_routes,
        count(distinct case when shape = 'shared payer' then via end) as shared_payers,
        count(case when shape = 'shared payer' then 1 end) as shared_links
    from distinct_instances
    group by edge
)

select * from shapes
