"""The chain of payments that leads up to a row, followed within each kind of payment."""

import numpy as np

from aml_pipeline.features.measures.reports import Measures, Reports
from aml_pipeline.features.measures.timeline import HOUR, Timeline, at, largest, ratio

HOPS = 4
LINK_DAYS = 7


def measures(reports: Reports) -> list[Measures]:
    chains = [name.removesuffix("_sender") for name in reports.columns if name.endswith("_sender")]
    return [_named(chain, _chain(reports, chain)) for chain in chains]


def _named(chain: str, measures: Measures) -> Measures:
    return ((f"{chain}_{name}", values) for name, values in measures)


def _chain(reports: Reports, chain: str) -> Measures:
    span, ticks, amounts = reports.since(), reports.ticks, reports.amounts
    sender, recipient = reports.keys(f"{chain}_sender", f"{chain}_recipient")
    sent = Timeline(sender, ticks).seen_by(sender[span], ticks[span])
    yield "sent_30d", sent.last(30).count
    yield "sent_max_7d", largest(amounts, sent.earlier(7))

    # Paying oneself brings nothing.
    receiver = recipient * (sender != recipient)
    arrivals = Timeline(receiver, ticks)
    yield "received_30d", arrivals.seen_by(recipient[span], ticks[span]).last(30).count

    # All that a party received at one instant is one link. Its last row stands for it.
    instants = arrivals.seen_by(receiver, ticks).instant()
    link_amounts = largest(amounts, instants)
    fed_by = arrivals.seen_by(sender, ticks).earlier(LINK_DAYS).last
    # From there the chain goes on through the payment whose sender was paid last.
    tied = np.flatnonzero((instants.count > 1) & (fed_by >= 0))
    tied = tied[np.lexsort((reports[f"{chain}_sender"][tied], ticks[fed_by[tied]]))]
    onward = np.append(fed_by, -1)
    onward[instants.last[tied]] = fed_by[tied]

    links = [fed_by[span]]
    while len(links) < HOPS:
        links.append(onward[links[-1]])
    passed = [at(link_amounts, link) for link in links]
    for hop in (1, 2, 3):
        yield f"hours_{hop}", (ticks[span] - at(ticks, links[hop - 1])) / HOUR
    yield "amount_1", passed[0]
    yield "amount_2", passed[1]
    yield "passed_on", ratio(amounts[span], passed[0])
    yield "largest", np.fmax.reduce(passed)
    yield "length", np.where(sender[span], sum(link >= 0 for link in links), np.nan)
