"""`aml promote`: a person's choice of the model in force."""

import getpass

import click

from aml_pipeline.assets.launch import launcher
from aml_pipeline.errors import Refusal
from aml_pipeline.features.families import active_features
from aml_pipeline.home import Home
from aml_pipeline.planning.inventory import Inventory
from aml_pipeline.register.pins import Pin, add_pin, pin_for
from aml_pipeline.register.routine import daily_planner
from aml_pipeline.register.versions import find_version


def promote(home: Home, number: int | None, reason: str, by: str | None) -> None:
    """None lifts the pin."""
    month = max(Inventory(home).horizon, default="")
    if number is None and pin_for(home, month) is None:
        raise Refusal("No version is pinned.")
    if number is not None:
        version = find_version(home, number)
        if version.month > month:
            raise Refusal(
                f"Version {number} was fitted for {version.month}, after the register's last month."
            )
        if lost := set(version.inputs) - {feature.name for feature in active_features(home.register)}:
            raise Refusal(f"Version {number} reads {min(lost)}, which the present settings no longer make.")
    with launcher(home) as launch:
        add_pin(
            home,
            Pin(version=number, from_month=month, by=by or getpass.getuser(), reason=reason, at=home.now()),
        )
        launch.bring_up_to_date(daily_planner)
    in_force = Inventory(home).facts("model_in_force", month).get("version")
    held = ", until the next `aml promote`" if number else ""
    click.echo(f"Version {in_force} is in force from {month}{held}." if in_force else "No model is in force.")
