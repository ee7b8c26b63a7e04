"""The short cycles and the fans that each link completes, among the links of the days before it."""

import numpy as np

from aml_pipeline.features.measures.timeline import Timeline, compiled

SHAPES = ("cycles_of_3", "cycles_of_4", "parallel_routes", "shared_payers", "shared_links")


def count_shapes(
    senders: np.ndarray, recipients: np.ndarray, ticks: np.ndarray, is_new: np.ndarray, reach: int
) -> dict[str, np.ndarray]:
    """For links in time order. The work for one grows with the square of a party's links within `reach`."""
    parties = 1 + max(senders.max(initial=0), recipients.max(initial=0))
    ways = Timeline(senders, ticks), Timeline(recipients, ticks)
    # For each party, the stretch of its links out and of its links in that is within reach.
    stretches = np.column_stack([way.starts(parties) for way in ways for _ in range(2)])
    counts = np.zeros((len(SHAPES), len(ticks)), np.int32)
    marks = np.full((parties, 5), -1)
    _count(senders, recipients, ticks, is_new, reach, ways[0].rows, ways[1].rows, stretches, marks, counts)
    return dict(zip(SHAPES, counts, strict=True))


_FIRST_OUT, _END_OUT, _FIRST_IN, _END_IN = range(4)
# A party's marks name a link or a detour, so a stale one is seen for what it is and none is ever cleared.
_LAST_PAYMENT, _NEW_PAYER, _NEW_PAYEE, _PAID_BY_RECIPIENT, _IN_CYCLE = range(5)


@compiled
def _count(
    senders: np.ndarray,
    recipients: np.ndarray,
    ticks: np.ndarray,
    is_new: np.ndarray,
    reach: int,
    out: np.ndarray,
    into: np.ndarray,
    near: np.ndarray,
    marks: np.ndarray,
    counts: np.ndarray,
) -> None:
    entered = left = detours = 0
    for own in range(len(ticks)):
        while entered < len(ticks) and ticks[entered] <= ticks[own]:
            near[senders[entered], _END_OUT] += 1
            near[recipients[entered], _END_IN] += 1
            entered += 1
        while ticks[left] <= ticks[own] - reach:
            near[senders[left], _FIRST_OUT] += 1
            near[recipients[left], _FIRST_IN] += 1
            left += 1
        sender, recipient = senders[own], recipients[own]
        for place in range(near[sender, _FIRST_IN], near[sender, _END_IN]):
            link = into[place]
            if senders[link] != recipient:
                marks[senders[link], _LAST_PAYMENT] = link
                if is_new[link]:
                    marks[senders[link], _NEW_PAYER] = own

        # recipient -> middle -> sender, and recipient -> middle -> another -> sender, each in time order.
        for place in range(near[recipient, _FIRST_OUT], near[recipient, _END_OUT]):
            first = out[place]
            middle = recipients[first]
            if middle == sender or marks[middle, _PAID_BY_RECIPIENT] == own:
                continue
            marks[middle, _PAID_BY_RECIPIENT] = own
            detours += 1
            last = marks[middle, _LAST_PAYMENT]
            counts[0, own] += last >= 0 and recipients[last] == sender and ticks[last] >= ticks[first]
            for onward in range(near[middle, _FIRST_OUT], near[middle, _END_OUT]):
                second = out[onward]
                another = recipients[second]
                last = marks[another, _LAST_PAYMENT]
                is_payer = last >= 0 and recipients[last] == sender and another != recipient
                if is_payer and ticks[first] <= ticks[second] <= ticks[last]:
                    counts[1, own] += marks[another, _IN_CYCLE] != detours
                    marks[another, _IN_CYCLE] = detours
        if not is_new[own]:
            continue

        # Among first contacts: the recipient's other payers, who share a payer or a payee with the sender.
        for place in range(near[sender, _FIRST_OUT], near[sender, _END_OUT]):
            if is_new[out[place]] and recipients[out[place]] != recipient:
                marks[recipients[out[place]], _NEW_PAYEE] = own
        for place in range(near[recipient, _FIRST_IN], near[recipient, _END_IN]):
            second = into[place]
            other, routes, shared = senders[second], 0, 0
            if other == sender or not is_new[second]:
                continue
            for before in range(near[other, _FIRST_IN], near[other, _END_IN]):
                first = into[before]
                routes += (
                    is_new[first]
                    and marks[senders[first], _NEW_PAYER] == own
                    and ticks[first] <= ticks[second]
                )
            for beside in range(near[other, _FIRST_OUT], near[other, _END_OUT]):
                shared += is_new[out[beside]] and marks[recipients[out[beside]], _NEW_PAYEE] == own
            counts[2, own] += routes > 0
            counts[3, own] += shared > 0
            counts[4, own] += shared
