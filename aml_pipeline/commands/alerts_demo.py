"""`aml alerts demo`: a home with synthetic alerts and their histories."""

import click

from aml_pipeline.errors import Refusal
from aml_pipeline.home import Home, locate
from aml_pipeline.store.files import write_text
from aml_pipeline.synthetic.alerts import write_alerts

DEMO_ALERTS = 2000
_DEMO_SETTINGS = """\
{marker}

[home]
synthetic = true

[alerts]
preset = "uzbek"
"""


def write_demo_home(alerts: int | None) -> None:
    root, count = locate(), alerts or DEMO_ALERTS
    settings, marker = root / "aml.toml", f"# A demo home with {count:,} synthetic alerts."
    if settings.exists():
        home = Home.open()
        if not (home.settings.home.synthetic and home.settings.alerts):
            raise Refusal(f"{root} is not a demo of alerts. Give this one a folder of its own with --home.")
        if alerts and marker not in settings.read_text(encoding="utf-8"):
            raise Refusal(f"{root} holds a demo of another size. Delete it, or choose another --home.")
        if home.store.exists():
            return
    elif any(path.is_file() for path in root.rglob("*")):
        raise Refusal(f"{root} is not empty. Give the demo a folder of its own with --home.")
    write_text(settings, _DEMO_SETTINGS.format(marker=marker))
    click.echo(f"Wrote {count:,} synthetic alerts and {write_alerts(root, count):,} transactions to {root}.")
