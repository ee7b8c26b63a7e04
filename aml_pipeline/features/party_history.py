"""What the two ends of a row, and their pair, usually do."""

from aml_pipeline.features.family import Family, Topic
from aml_pipeline.features.inputs import PARTIES


def _topics(key: str) -> list[Topic]:
    activity = {
        f"{key}_{measure}_{days}d": f"The {measure} of the {key}'s reports in {days} days."
        for measure, windows in (("count", (1, 7, 30, 180)), ("sum", (1, 7, 30)), ("max", (7, 30)))
        for days in windows
    } | {
        f"{key}_idle_hours": f"Hours since the {key}'s last report.",
        f"{key}_days_known": f"Days since the {key}'s first report.",
    }
    habit = {
        f"{key}_amount_to_{measure}": f"The amount over the {key}'s {measure}." for measure in ("mean", "max")
    }
    unknown = f"{key} has no history"
    return [
        Topic(f"{key}_activity", activity, (f"{key} had {{{key}_count_7d:count report}} in 7 days", unknown)),
        Topic(f"{key}_habit", habit, (f"{{{key}_amount_to_mean:number}} times the {key}'s mean", unknown)),
    ]


FAMILY = Family(
    name="party_history",
    description="What the sender, the recipient and their pair usually do, and how this row compares.",
    lookback_days=180,
    roles=PARTIES,
    topics=lambda register: [topic for key in (*PARTIES, "pair") for topic in _topics(key)],
    settings=lambda register: {},
)
