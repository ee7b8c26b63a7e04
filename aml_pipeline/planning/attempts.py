"""Steps that began and did not finish. A note is written first, so that a kill leaves one too."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from aml_pipeline.errors import Refusal
from aml_pipeline.home import Home
from aml_pipeline.store.files import write_json
from aml_pipeline.store.presence import announce, is_present


class Failure(NamedTuple):
    step: str
    month: str | None
    cause: str


@contextmanager
def attempt(home: Home, step: str, month: str | None) -> Iterator[None]:
    path = home.store / "attempts" / f"{step}-{month or 'all'}.json"
    note = {"step": step, "month": month, "process": announce(home)}
    write_json(path, note)
    try:
        yield
    except Exception as error:
        write_json(path, note | {"cause": str(error) if isinstance(error, Refusal) else type(error).__name__})
        raise
    path.unlink()


def failures(home: Home) -> Iterator[Failure]:
    for path in sorted((home.store / "attempts").glob("*.json")):
        try:
            note = json.loads(path.read_text(encoding="utf-8"))
        except FileNotFoundError:  # the step has just finished
            continue
        if "cause" in note or (not is_present(home, str(note["process"])) and path.exists()):
            yield Failure(note["step"], note["month"], note.get("cause", "it was interrupted"))
