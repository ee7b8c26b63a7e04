"""`aml demo`: a home with a synthetic FM-1 register."""

from contextlib import suppress

import click

from aml_pipeline.errors import Refusal
from aml_pipeline.home import Home, locate
from aml_pipeline.store.files import new_folder, write_text
from aml_pipeline.store.presence import announce
from aml_pipeline.synthetic.register import MIN_ROWS, PAPER_ROWS, write_register

_SETTINGS = """\
{marker}
# Its scores show that the product runs. They are no evidence of how well it finds laundering.

[home]
synthetic = true

[register]
preset = "fm1"
first_month = "2025-01"
last_month = "2025-12"
first_scored_month = "2025-08"
label_delay_days = 7
"""


def write_demo_home(rows: int | None) -> None:
    if rows and rows < MIN_ROWS:
        raise Refusal(f"{rows:,} rows are too few for a synthetic year. Ask for at least {MIN_ROWS:,}.")
    root = locate()
    marker = f"# A demo home with {rows or PAPER_ROWS:,} synthetic rows."
    settings, inbox = root / "aml.toml", root / "inbox"
    if settings.exists():
        if not Home.open().settings.home.synthetic:
            raise Refusal(f"{root} is not a demo home. Give the demo a folder of its own with --home.")
        if rows and marker not in settings.read_text(encoding="utf-8"):
            raise Refusal(f"{root} holds a demo of another size. Delete it, or choose another --home.")
    elif any(path.is_file() for path in root.rglob("*")):
        raise Refusal(f"{root} is not empty. Give the demo a folder of its own with --home.")
    if not settings.exists():
        write_text(settings, _SETTINGS.format(marker=marker))
    if not any(inbox.glob("*")) and not (root / "store").exists():
        with suppress(OSError):
            inbox.rmdir()
        announce(Home.open())
        with new_folder(inbox) as draft:
            write_register(draft, rows or PAPER_ROWS)
        click.echo(f"Wrote {rows or PAPER_ROWS:,} synthetic rows to {inbox}.")
