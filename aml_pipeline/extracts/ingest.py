"""Taking the inboxes in. Every file is written beside the old ones, and the ledger is swapped last."""

import hashlib
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from aml_pipeline.errors import Refusal
from aml_pipeline.extracts.deliveries import parse, parsed_paths
from aml_pipeline.extracts.fields import FileRefusal
from aml_pipeline.extracts.formats import SUFFIXES, format_of
from aml_pipeline.extracts.formats.source import check_size
from aml_pipeline.extracts.ledger import (
    Arrival,
    Entry,
    FileKind,
    Ledger,
    arrivals,
    is_current,
    reading_settings,
    stamp_of,
)
from aml_pipeline.extracts.slices import merge_outcomes, merge_register, write_rejected
from aml_pipeline.home import Home
from aml_pipeline.store.engine import Connection, connect
from aml_pipeline.store.files import replacing
from aml_pipeline.store.locks import lock

LOCK = "register_extracts"
"""Held alone by an intake, and shared by whoever reads the files that the ledger names."""


@dataclass(frozen=True)
class Intake:
    accepted: tuple[Entry, ...]
    """The files that this intake accepted."""
    refused: tuple[Entry, ...]
    """Every refused file that lies in an inbox, old or new."""
    notices: tuple[str, ...]
    """They name the files that are not read or that contradict earlier ones, and quote no cell."""

    @property
    def refusals(self) -> tuple[str, ...]:
        return tuple(entry.message for entry in self.refused)


class NothingAccepted(Refusal):
    """A home's first intake found no rows. As on `FileRefusal`, `safe` quotes no cell."""

    def __init__(self, home: Home, entries: Sequence[Entry]) -> None:
        empty = f"There are no rows to read yet. Put an extract into {home.root / home.register.inbox}."
        super().__init__("\n".join(entry.message for entry in entries if entry.message) or empty)
        self.safe = "; ".join(f"{entry.name}: {entry.safe}" for entry in entries if entry.safe) or empty


def take_in(home: Home, settle_seconds: float = 0) -> Intake:
    """Brings the ledger up to date with the inboxes and the settings."""
    accepted: list[Entry] = []
    if not is_current(home, settle_seconds):
        with lock(home, LOCK):
            if not is_current(home, settle_seconds):
                accepted = _take_in(home, settle_seconds)
    ledger = Ledger.load(home)
    withdrawn = [e for e in ledger.files if e.status == "withdrawn" and f"{e.kind}/{e.name}" in ledger.stamps]
    return Intake(
        tuple(accepted),
        tuple(entry for entry in ledger.files if entry.status == "refused"),
        (
            *(entry.message for entry in ledger.files if entry.status == "unread"),
            *(f"{entry.name} is not read: it was withdrawn." for entry in withdrawn if _lies(home, entry)),
            *(notice for entry in accepted for notice in _contradictions(entry)),
        ),
    )


def _contradictions(entry: Entry) -> Iterator[str]:
    """Only the user knows whether a file that differs from an earlier one was meant to correct it."""
    if entry.corrections:
        yield (
            f"{entry.name} replaces what other files gave for the same ids, with {entry.corrections:,} of "
            "its rows. If it is outdated, withdraw it; if messages are split over files, join the files."
        )
    if entry.outdated:
        yield (
            f"{entry.name} repeats what has since been corrected, in {entry.outdated:,} of its rows. The "
            "corrections stand; to undo them, withdraw the file that made them."
        )


def withdraw(home: Home, name: str) -> Entry:
    """Takes a file's rows out again, as if it had never come. `name` may be the start of its hash."""
    return _change_status(home, name, withdrawn=True)


def restore(home: Home, name: str) -> Entry:
    """Undoes a withdrawal. The file gets its old place in the order of deliveries."""
    return _change_status(home, name, withdrawn=False)


def _take_in(home: Home, settle_seconds: float) -> list[Entry]:
    with _next_ledger(home) as (connection, ledger, changed):
        present = arrivals(home)
        # New settings may suit a file that was refused, so they have everything looked at again.
        ledger.stamps = {
            a.key: a.stamp for a in present if a.kind not in changed and ledger.stamps.get(a.key) == a.stamp
        }
        ledger.files = [e for e in ledger.files if not e.message or f"{e.kind}/{e.name}" in ledger.stamps]
        negatives, known = list(ledger.negatives), len(ledger.files)
        merged = 0 if "register" in changed else len(ledger.deliveries("register"))
        for arrival in present:
            if arrival.key not in ledger.stamps and arrival.has_settled(settle_seconds):
                _examine(connection, home, ledger, arrival, negatives)
        ledger.files[known:] = new = sorted(ledger.files[known:], key=lambda e: (e.newest or "", e.name))
        if ledger.generation == 1 and not any(entry.newest for entry in ledger.deliveries("register")):
            raise NothingAccepted(home, new)
        merge_register(connection, home, ledger, merged)
        if "outcomes" in changed or any(entry.kind == "outcomes" and entry.in_force for entry in new):
            merge_outcomes(connection, ledger)
    return [entry for entry in ledger.files[known:] if entry.status == "accepted"]


def _change_status(home: Home, name: str, withdrawn: bool) -> Entry:
    with lock(home, LOCK):
        ledger = Ledger.load(home)
        chosen = _named(ledger, name, "accepted" if withdrawn else "withdrawn")
        ledger.files = [
            replace(entry, status="withdrawn" if withdrawn else "accepted")
            if (entry.kind, entry.content_hash) == (chosen.kind, chosen.content_hash)
            else entry
            for entry in ledger.files
        ]
        with _next_ledger(home, ledger) as (connection, ledger, changed):
            ledger.stamps = {k: v for k, v in ledger.stamps.items() if k.partition("/")[0] not in changed}
            if "register" in (chosen.kind, *changed):
                merge_register(connection, home, ledger, 0)
            merge_outcomes(connection, ledger)
    return replace(chosen, status="withdrawn" if withdrawn else "accepted")


def _named(ledger: Ledger, name: str, status: str) -> Entry:
    entries = [entry for entry in ledger.files if entry.status == status]
    named = [e for e in entries if e.name == name or (len(name) >= 8 and e.content_hash.startswith(name))]
    if not named:
        recent = ", ".join(entry.name for entry in entries[-10:]) or "none"
        raise Refusal(f"No {status} file is named {name!r}. The latest {status} files are: {recent}.")
    if len({entry.content_hash for entry in named}) > 1:
        listed = "; ".join(
            f"{e.content_hash[:12]} ({e.read:,} rows, taken in {e.arrived})" for e in named[-10:]
        )
        raise Refusal(f"Several files have come as {name!r}. Name one by its hash: {listed}.")
    return named[0]


@contextmanager
def _next_ledger(
    home: Home, ledger: Ledger | None = None
) -> Iterator[tuple[Connection, Ledger, set[FileKind]]]:
    """Yields the ledger to change, and the kinds of file whose settings are new; then commits it."""
    ledger = ledger or Ledger.load(home)
    settings = reading_settings(home)
    kinds: tuple[FileKind, ...] = ("register", "outcomes")
    changed = {kind for kind in kinds if ledger.read_with.get(kind) != settings[kind]}
    ledger.read_with, ledger.generation = settings, ledger.generation + 1
    is_first = not ledger.folder.exists()
    try:
        with connect(home) as connection:
            _read_again(connection, home, ledger, changed)
            yield connection, ledger, changed
            write_rejected(connection, ledger)
        ledger.save()
    except BaseException:
        if is_first:
            shutil.rmtree(ledger.folder, ignore_errors=True)
            with suppress(OSError):
                home.store.rmdir()
        raise
    finally:
        _sweep(home)


def _read_again(connection: Connection, home: Home, ledger: Ledger, changed: set[FileKind]) -> None:
    """Parses the kept originals that are not parsed under the present settings."""
    if "register" in changed:
        ledger.negatives = []
    for index, entry in enumerate(ledger.files):
        if entry.in_force and ledger.read_with[entry.kind]:
            if entry.kind not in changed and parsed_paths(ledger, entry)[0].exists():
                continue
            try:
                ledger.files[index] = parse(connection, home, ledger, entry, ledger.original(entry), [])
            except FileRefusal as refusal:
                raise FileRefusal(
                    f"it was accepted before, but with the present settings {refusal.safe}",
                    f"{refusal.detail} Nothing has changed: put the setting back, or withdraw the file.",
                    entry.name,
                ) from None


def _examine(
    connection: Connection, home: Home, ledger: Ledger, arrival: Arrival, negatives: list[str]
) -> None:
    """Enters one file of an inbox in the ledger."""
    entry = Entry(arrival.name, arrival.kind, "accepted", arrived=home.now().isoformat())
    ledger.stamps[arrival.key] = arrival.stamp
    if arrival.path.is_dir() or not format_of(arrival.name):
        cause = "it is a folder" if arrival.path.is_dir() else f"it is none of {', '.join(SUFFIXES)}"
        message = f"{entry.name} is not read: {cause}."
        ledger.files.append(replace(entry, status="unread", safe=cause, message=message))
        return
    try:
        check_size(arrival.path, home.settings.files)
        # The bytes that are hashed, parsed and kept must be the same, whatever happens in the inbox.
        staged = _staged(home)
        shutil.copyfile(arrival.path, staged)
        if stamp_of(arrival.path) != arrival.stamp:
            del ledger.stamps[arrival.key]
            return
        with staged.open("rb") as file:
            entry = replace(entry, content_hash=hashlib.file_digest(file, "sha256").hexdigest())
        same = [e for e in ledger.files if (e.kind, e.content_hash) == (entry.kind, entry.content_hash)]
        if not same:
            entry = parse(connection, home, ledger, entry, staged, negatives)
            with replacing(ledger.original(entry)) as draft:
                shutil.move(staged, draft)
            ledger.files.append(entry)
        elif all(earlier.name != entry.name for earlier in same):
            first = same[0]
            copy = replace(entry, status=first.status, read=first.read, duplicates=first.read)
            ledger.files.append(replace(copy, newest=first.newest, copy_of=first.name))
    except FileRefusal as refusal:
        refusal.file = entry.name
        ledger.files.append(
            replace(entry, status="refused", content_hash="", safe=refusal.safe, message=str(refusal))
        )


def _staged(home: Home) -> Path:
    return home.scratch / "arriving"


def _lies(home: Home, entry: Entry) -> bool:
    """Whether the file still lies in its inbox, and no newer one has taken its name."""
    newest = [e for e in Ledger.load(home).files if (e.kind, e.name) == (entry.kind, entry.name)][-1]
    return newest == entry and any((a.kind, a.name) == (entry.kind, entry.name) for a in arrivals(home))


def _sweep(home: Home) -> None:
    """Deletes what the committed ledger does not name. Originals are never deleted."""
    ledger = Ledger.load(home)
    parsed = (path for e in ledger.files if e.in_force for path in parsed_paths(ledger, e))
    slices = (month.path for month in (*ledger.months.values(), *ledger.outcome_months.values()))
    kept = {*parsed, *slices, ledger.rejected_path, ledger.folder / "ledger.json"}
    _staged(home).unlink(missing_ok=True)
    for path in [*ledger.folder.glob("*"), *ledger.folder.glob("*/*")]:
        if path.is_file() and path not in kept and (path.parent.name != "originals" or path.suffix == ".tmp"):
            path.unlink()
