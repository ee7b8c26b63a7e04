"""People's decisions about the model in force: an append-only log of who, when and why."""

from datetime import datetime

from pydantic import BaseModel

from aml_pipeline.home import Home
from aml_pipeline.store.files import write_text
from aml_pipeline.store.locks import lock


class Pin(BaseModel, frozen=True):
    version: int | None
    """None hands the choice back to the monthly comparison."""
    from_month: str
    by: str
    reason: str
    at: datetime


def all_pins(home: Home) -> list[Pin]:
    return [
        Pin.model_validate_json(path.read_bytes()) for path in sorted((home.store / "pins").glob("*.json"))
    ]


def pin_for(home: Home, month: str) -> Pin | None:
    """The pin that holds in a month, if any."""
    standing = [pin for pin in all_pins(home) if pin.from_month <= month]
    return standing[-1] if standing and standing[-1].version is not None else None


def add_pin(home: Home, pin: Pin) -> None:
    with lock(home, "pins"):
        path = home.store / "pins" / f"{len(all_pins(home)) + 1:06d}.json"
        write_text(path, pin.model_dump_json(indent=1))
