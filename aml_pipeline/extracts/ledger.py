"""What a home has taken in. The ledger's one file is the commit point of every intake."""

import json
import time
from dataclasses import asdict, dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from aml_pipeline.home import Home
from aml_pipeline.store.files import write_json

CODE_VERSION = 1
"""Raised when the same file and settings would be read differently. All files are then read again."""

FileKind = Literal["register", "outcomes"]


@dataclass(frozen=True)
class Entry:
    """One delivered file. Its rows read are its accepted, duplicate and rejected ones."""

    name: str
    kind: FileKind
    status: Literal["accepted", "refused", "withdrawn", "unread"]
    content_hash: str = ""
    arrived: str = ""
    """When it was taken in, in ISO form."""
    read: int = 0
    accepted: int = 0
    duplicates: int = 0
    rejected: int = 0
    corrections: int = 0
    """The accepted rows that replaced an earlier delivery."""
    outdated: int = 0
    """The duplicates that repeat a version which has since been corrected."""
    currency: str = ""
    """The currency that its amounts are written with, if any."""
    newest: str | None = None
    """Its newest report or decision time, in ISO form."""
    copy_of: str | None = None
    """The earlier file with the same bytes."""
    message: str = ""
    """Why it is refused or unread. It may quote a cell."""
    safe: str = ""
    """The cause alone, fit for logs and Dagster."""

    @property
    def in_force(self) -> bool:
        return self.status == "accepted" and self.copy_of is None


@dataclass(frozen=True)
class MonthSlice:
    digest: str
    """Of the rows' content alone: not of their order, files or lines."""
    rows: int
    newest: datetime
    path: Path


@dataclass
class Ledger:
    folder: Path
    generation: int = 0
    """Counts commits, and names their files: none that a committed ledger names is ever overwritten."""
    files: list[Entry] = field(default_factory=list)
    """In order of delivery."""
    months: dict[str, MonthSlice] = field(default_factory=dict)
    """The register by month of `reported_at`: the contract's columns, `file` and `line`."""
    outcome_months: dict[str, MonthSlice] = field(default_factory=dict)
    """`id`, `label` and `decided_at`, by month of `decided_at`."""
    negatives: list[str] = field(default_factory=list)
    """The label values that the register has had as negative."""
    read_with: dict[str, Any] = field(default_factory=dict)
    stamps: dict[str, list[int]] = field(default_factory=dict)
    """How each file of the inboxes looked when it was last examined."""

    @classmethod
    def load(cls, home: Home) -> "Ledger":
        """An empty ledger, of generation 0, where the home has taken nothing in."""
        folder = home.store / "extracts"
        try:
            stored = json.loads((folder / "ledger.json").read_text(encoding="utf-8"))
        except FileNotFoundError:
            return cls(folder)
        stored["files"] = [Entry(**entry) for entry in stored["files"]]
        for key in ("months", "outcome_months"):
            stored[key] = {
                month: MonthSlice(
                    s["digest"], s["rows"], datetime.fromisoformat(s["newest"]), folder / s["path"]
                )
                for month, s in stored[key].items()
            }
        return cls(folder, **stored)

    def save(self) -> None:
        stored = asdict(self)
        del stored["folder"]
        for month in (*stored["months"].values(), *stored["outcome_months"].values()):
            month["path"] = month["path"].relative_to(self.folder)
        write_json(self.folder / "ledger.json", stored)

    @property
    def rejected_path(self) -> Path:
        """`file`, `line`, `reason` and `content` of the accepted files' rejected rows."""
        return self.folder / "rejected" / f"{self.generation}.parquet"

    def original(self, entry: Entry) -> Path:
        """The file's bytes as they were delivered."""
        return self.folder / "originals" / entry.content_hash

    def deliveries(self, kind: FileKind) -> list[Entry]:
        return [entry for entry in self.files if entry.kind == kind and entry.in_force]


@dataclass(frozen=True)
class Arrival:
    """Something that lies in an inbox."""

    kind: FileKind
    path: Path
    stamp: list[int]

    @property
    def name(self) -> str:
        return self.path.name.encode(errors="surrogateescape").decode(errors="backslashreplace")

    @property
    def key(self) -> str:
        return f"{self.kind}/{self.name}"

    def has_settled(self, seconds: float) -> bool:
        return not seconds or time.time() - self.stamp[-1] / 1e9 >= seconds


def stamp_of(path: Path) -> list[int]:
    """Size, time of writing and time of change. A copy can keep the second, but never the third."""
    try:
        status = path.stat()
    except OSError:
        return [0]
    return [status.st_size, status.st_mtime_ns, status.st_ctime_ns] if path.is_file() else [0]


def arrivals(home: Home) -> list[Arrival]:
    """All that lies in the inboxes but hidden files and the lock files of office programs."""
    inboxes: dict[FileKind, Path] = {"register": home.root / home.register.inbox}
    if home.register.outcomes:
        inboxes["outcomes"] = home.root / home.register.outcomes.inbox
    return [
        Arrival(kind, path, stamp_of(path))
        for kind, inbox in inboxes.items()
        if inbox.is_dir()
        for path in sorted(inbox.iterdir())
        if not path.name.startswith((".", "~$")) and path not in inboxes.values()
    ]


def reading_settings(home: Home) -> dict[str, Any]:
    """For each kind of file, all that decides how it is read."""
    columns, outcomes = home.register.columns, home.register.outcomes
    shared = [CODE_VERSION, home.settings.home.time_zone, home.settings.files.model_dump(mode="json")]
    mapping = columns.model_dump(mode="json", exclude={"doubtful", "paper_keeps"})
    labels = outcomes and outcomes.model_dump(mode="json", include={"positive", "negative"})
    return {
        "register": [*shared, mapping, columns.inputs],
        "outcomes": labels and [*shared, labels, columns.id, columns.digits],
    }


def pending_files(home: Home, settle_seconds: float = 0) -> list[Path]:
    """What the ledger has not seen in its present form, and has not changed for `settle_seconds`."""
    stamps = Ledger.load(home).stamps
    unseen = [arrival for arrival in arrivals(home) if stamps.get(arrival.key) != arrival.stamp]
    return [arrival.path for arrival in unseen if arrival.has_settled(settle_seconds)]


def wait_for_arrivals(home: Home) -> None:
    """For an intake that a person asks for: waits out a copy that is under way, and no longer."""
    while not all(arrival.has_settled(1) for arrival in arrivals(home) if arrival.stamp[-1] < time.time_ns()):
        time.sleep(0.1)


def is_current(home: Home, settle_seconds: float = 0) -> bool:
    """Whether an intake would change nothing."""
    ledger = Ledger.load(home)
    present = {(arrival.kind, arrival.name) for arrival in arrivals(home)}
    return (
        ledger.read_with == reading_settings(home)
        and not pending_files(home, settle_seconds)
        and all((entry.kind, entry.name) in present for entry in ledger.files if entry.message)
    )
