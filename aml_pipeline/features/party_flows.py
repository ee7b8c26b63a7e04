"""How money moves through the two ends of a row."""

from aml_pipeline.config.register import RegisterSettings
from aml_pipeline.features.family import Family, Topic
from aml_pipeline.features.inputs import PARTIES
from aml_pipeline.features.wording import PERIODS


def _windows(stem: str, meaning: str, days: tuple[int, ...] = tuple(PERIODS)) -> dict[str, str]:
    return {f"{stem}_{count}d": f"{meaning} in {PERIODS[count]}." for count in days}


_FAN_OUT = Topic(
    "fan_out",
    {"first_contact": "1 if the sender had not paid the recipient in 150 days: each is new to the other."}
    | _windows("sender_new_out", "New recipients of the sender")
    | _windows("sender_recipients", "Distinct recipients of the sender", (7,)),
    (
        "sender paid {sender_new_out_7d:some new recipient} in 7 days",
        "sender paid {sender_recipients_7d:count identified recipient} in 7 days, none of them new",
        "sender is not identified",
    ),
)
_FAN_IN = Topic(
    "fan_in",
    _windows("recipient_new_in", "New senders of the recipient")
    | _windows("recipient_senders", "Distinct senders of the recipient", (7,)),
    (
        "recipient was paid by {recipient_new_in_7d:some new sender} in 7 days",
        "recipient was paid by {recipient_senders_7d:count identified sender} in 7 days, none of them new",
        "recipient is not identified",
    ),
)
_INFLOW = Topic(
    "sender_inflow",
    _windows("sender_new_in", "New parties that paid the sender")
    | _windows("sender_in_count", "Payments to the sender", (7, 30))
    | _windows("sender_in_sum", "Total paid to the sender")
    | _windows("sender_out_to_in", "What the sender paid over what it received", (7,))
    | {
        "sender_in_max_3d": "Largest payment to the sender in 3 days.",
        "amount_to_in_max_3d": "The amount over that payment.",
        "sender_hours_since_paid": "Hours since the sender was last paid, within 30 days.",
    },
    (
        "sender received {sender_in_sum_7d:amount} in {sender_in_count_7d:some payment} in 7 days, "
        "and paid out {sender_out_to_in_7d:share} of that",
        "sender received {sender_in_count_7d:count payment} in 7 days and {sender_in_count_30d:number} in 30",
        "sender is not identified",
    ),
)
_OUTFLOW = Topic(
    "recipient_outflow",
    _windows("recipient_new_out", "New parties that the recipient paid")
    | _windows("recipient_out_count", "Payments by the recipient", (7, 30))
    | _windows("recipient_out_sum", "Total paid by the recipient", (7,))
    | _windows("recipient_out_to_in", "What the recipient paid over what it received", (7,)),
    (
        "recipient paid out {recipient_out_sum_7d:amount} in {recipient_out_count_7d:some payment} in 7 days",
        "recipient made no payment in 7 days and {recipient_out_count_30d:number} in 30",
        "recipient is not identified",
    ),
)
_LIKE_AMOUNTS = Topic(
    "like_amounts",
    _windows("sender_like_amounts", "Payments by the sender in this amount's band, 10% wide,", (7,))
    | _windows("recipient_like_amounts", "Payments to the recipient in this amount's band", (7,)),
    (
        "in 7 days, sender made {sender_like_amounts_7d:count payment} of about this amount "
        "and recipient received {recipient_like_amounts_7d:number}",
        "sender made {sender_like_amounts_7d:count payment} of about this amount in 7 days",
        "recipient received {recipient_like_amounts_7d:count payment} of about this amount in 7 days",
        "there are no like amounts to compare with",
    ),
)
_THRESHOLD = Topic(
    "just_under_threshold",
    {"just_under_threshold": "1 if the amount is up to 10% under the reporting threshold."}
    | _windows("sender_just_under", "Such payments by the sender", (7,))
    | _windows("recipient_just_under", "Such payments to the recipient", (7,)),
    (
        "sender made {sender_just_under_7d:some payment} just under the reporting threshold in 7 days",
        "recipient received {recipient_just_under_7d:some payment} "
        "just under the reporting threshold in 7 days",
        "{just_under_threshold:yes}the amount is just under the reporting threshold",
        "the amount is not just under the reporting threshold",
    ),
)
_CYCLES = Topic(
    "cycles",
    {
        "round_trip_hours": "Hours since the recipient last paid the sender, within 30 days.",
        "round_trip_ratio": "The amount over what it paid then.",
        "cycles_of_3": "Time-ordered cycles of three parties in 10 days that this payment closes.",
        "cycles_of_4": "Time-ordered cycles of four parties in 10 days that this payment closes.",
    },
    (
        "closes {cycles_of_3:some cycle} of three parties within 10 days",
        "closes {cycles_of_4:some cycle} of four parties within 10 days",
        "{round_trip_hours:yes}goes back to a party that paid the sender {round_trip_hours:hours} earlier",
        "{round_trip_hours:no}goes back to a party that paid the sender at the same time",
        "no round trip or short cycle was found",
    ),
)
_NETWORK = Topic(
    "shared_counterparties",
    {
        "parallel_routes": "Other go-betweens from a payer of the sender to the recipient, "
        "among the first contacts of 10 days.",
        "shared_payers": "Other senders that paid both the recipient and another recipient of the sender, "
        "among the first contacts of 10 days.",
        "shared_links": "The same, counting each such other recipient.",
    },
    (
        "sender and {shared_payers:some other sender} began to pay the same recipients within 10 days",
        "money from one source reached the recipient through the sender and "
        "{parallel_routes:some other go-between} within 10 days",
        "no group of parties with the same new counterparties was found",
    ),
)


def _topics(register: RegisterSettings) -> list[Topic]:
    threshold = [_THRESHOLD] if register.features.reporting_threshold else []
    return [_FAN_OUT, _FAN_IN, _INFLOW, _OUTFLOW, _LIKE_AMOUNTS, *threshold, _CYCLES, _NETWORK]


FAMILY = Family(
    name="party_flows",
    description="Fan-in and fan-out, pass-through, structuring, round trips, cycles and scatter-gather.",
    lookback_days=180,
    roles=PARTIES,
    topics=_topics,
    settings=lambda register: {"threshold": register.features.reporting_threshold},
    measures="flows",
)
