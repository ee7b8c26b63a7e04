"""The chain of payments that leads up to a row."""

from aml_pipeline.config.register import RegisterSettings
from aml_pipeline.features.family import Family, Topic
from aml_pipeline.features.inputs import PARTIES, is_usable
from aml_pipeline.features.report_fields import Input, further_inputs
from aml_pipeline.features.wording import verbatim

_MOST_KINDS = 3


def _chains(register: RegisterSettings) -> dict[str, Input | None]:
    """The column that each chain keeps to: among all of a party's payments, shopping hides the layering."""
    columns = [entry for entry in further_inputs(register) if entry.categorical]
    usable = [entry for entry in columns if is_usable(register, entry.column, entry.given_as)]
    kinds: list[Input | None] = [*usable[:_MOST_KINDS]]
    # The column that is hidden may be the type of operation, and the others no kind that money keeps to.
    if not usable or usable != columns:
        kinds.append(None)
    return {f"chain_{n}": kind for n, kind in enumerate(kinds, 1)}


def _topic(chain: str, kind: Input | None) -> Topic:
    alike = f" with the same {kind.given_as}" if kind else ""
    descriptions = {
        "length": f"Payments{alike} that lead up to this one, each within 7 days of the next; 4 at most.",
        "hours_1": f"Hours since the sender last received a payment{alike}: the chain's nearest link.",
        "hours_2": "Hours since its second link.",
        "hours_3": "Hours since its third link.",
        "amount_1": "Amount of its nearest link.",
        "amount_2": "Amount of its second link.",
        "largest": "Largest amount among its links.",
        "passed_on": "The amount over that of its nearest link.",
        "sent_30d": f"Payments{alike} by the sender in 30 days.",
        "sent_max_7d": f"Largest earlier payment{alike} by the sender in 7 days.",
        "received_30d": f"Payments{alike} to the recipient in 30 days.",
    }
    alike = verbatim(alike)
    fed = f"sender received {{{chain}_amount_1:amount}}{alike} {{{chain}_hours_1:hours}} earlier"
    return Topic(
        chain,
        {f"{chain}_{name}": description for name, description in descriptions.items()},
        (
            f"{{{chain}_hours_2:yes}}{fed}, at the end of a chain of {{{chain}_length:count payment}}",
            fed,
            f"sender made {{{chain}_sent_30d:count payment}}{alike} in 30 days, "
            "and received none in the 7 days before this one",
            "sender is not identified",
        ),
    )


FAMILY = Family(
    name="party_chains",
    description="Layering: the payments of the same kind that lead, party to party, up to the row.",
    lookback_days=30,
    roles=PARTIES,
    topics=lambda register: [_topic(chain, kind) for chain, kind in _chains(register).items()],
    settings=lambda register: {
        "chains": {chain: kind.column if kind else None for chain, kind in _chains(register).items()}
    },
    measures="chains",
)
