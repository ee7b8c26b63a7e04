"""`aml init`: a commented `aml.toml` from the files' own columns and dates."""

import filecmp
import math
import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from aml_pipeline.config import Settings
from aml_pipeline.config.loading import PRESETS, load_preset, parse_settings
from aml_pipeline.errors import Refusal
from aml_pipeline.extracts.contract import ROLES
from aml_pipeline.extracts.fields import Field, FileRefusal, Unsettled, label_key, quoted
from aml_pipeline.extracts.guessing import (
    currency_column,
    first_present,
    guess_columns,
    present_roles,
    sign_of_conversion,
)
from aml_pipeline.extracts.reader import header, read_table
from aml_pipeline.extracts.register import register_fields
from aml_pipeline.extracts.starter_text import Draft
from aml_pipeline.home import Home
from aml_pipeline.months import month_of, shift
from aml_pipeline.store.engine import connect
from aml_pipeline.store.files import replacing, write_text
from aml_pipeline.store.sql import render


@dataclass(frozen=True)
class Question:
    key: str
    text: str
    choices: tuple[str, ...] = ()
    """Empty where the answer is free text."""


@dataclass(frozen=True)
class Starter:
    path: Path
    preset: str | None
    rows: int
    first_month: str
    last_month: str
    notices: tuple[str, ...]
    """What the user should check or must fill in. Each is a comment in the file too."""
    is_ready: bool
    """False where `aml run` refuses until a question in the file is answered."""


def write_starter(
    root: Path,
    files: Sequence[Path],
    preset: str | None = None,
    ask: Callable[[Question], str] | None = None,
    answers: Mapping[str, str] | None = None,
) -> Starter:
    """Copies the files into the inbox and writes the settings. `answers` are by `Question.key`."""
    path, inbox = root / "aml.toml", root / "inbox"
    if path.exists():
        raise Refusal(f"{path} exists already. Edit it, or choose another folder with --home.")
    targets: dict[Path, Path] = {}
    for file in files:
        target = inbox / file.name
        rival = targets.setdefault(target, file)
        if file.is_file() and any(o.is_file() and not filecmp.cmp(file, o, False) for o in (target, rival)):
            raise Refusal(f"Two different files would be {target}. Rename one.")
    with _workspace(root) as workspace:
        interview = _Interview(workspace, list(targets.values()), ask, answers or {})
        preset = interview.map_columns(preset)
        rows, first_month, last_month = interview.survey()
        for target, file in targets.items():
            if not target.exists():
                with replacing(target) as draft:
                    shutil.copyfile(file, draft)
        write_text(path, interview.draft.text())
    return Starter(path, preset, rows, first_month, last_month, tuple(interview.notices), interview.is_ready)


@contextmanager
def _workspace(root: Path) -> Iterator[Path]:
    """A temporary folder in the home. The folders made for it go again if they stay empty."""
    made = [folder for folder in (root, *root.parents) if not folder.exists()]
    try:
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise Refusal(f"{root} cannot be made a home: {error.strerror}.") from None
    try:
        with tempfile.TemporaryDirectory(dir=root, prefix=".init-") as folder:
            yield Path(folder)
    finally:
        for empty in made:
            with suppress(OSError):
                empty.rmdir()


@dataclass
class _Interview:
    workspace: Path
    files: Sequence[Path]
    ask: Callable[[Question], str] | None
    answers: Mapping[str, str]
    draft: Draft = field(default_factory=Draft)
    notices: list[str] = field(default_factory=list)
    is_ready: bool = True
    currency: str | None = None
    """The column whose currencies remain to be looked at."""

    @property
    def columns(self) -> dict[str, Any]:
        return self.draft.tables["register.columns"]

    def map_columns(self, preset: str | None) -> str | None:
        preset = preset or self._recognise_preset()
        self.draft.tables["register"] |= {"preset": preset} if preset else {}
        self.draft.tables["register"] |= {"inbox": "inbox", "first_month": "2000-01"}
        headers = [self._header(file, preset) for file in self.files]
        names = [name for name in headers[0] if all(first_present([name], other) for other in headers)]
        if preset:
            self._unmap_absent(preset, headers)
        else:
            self.columns.update(guess_columns(names))
            self._ask_for_required(names)
            self.currency = currency_column(names, self.columns["amount"])
        mapped = [name for f in register_fields(self._home().register.columns) for name in f.alternatives]
        if unused := [name for name in names if not first_present([name], mapped)]:
            self.draft.remarks["register.columns"].append(f"Not used: {', '.join(unused)}.")
        return preset

    def survey(self) -> tuple[int, str, str]:
        """Reads every file in full, and settles what its values leave open."""
        while True:
            try:
                rows, first, last, labels, medians = self._read_files()
                break
            except Unsettled as refusal:
                question = Question(refusal.setting, f"{refusal.file}: {refusal.example}", refusal.choices)
                self.draft.tables["files"][refusal.setting] = self._insist(question)
        self.draft.tables["register"]["first_month"] = first
        if last < shift(month_of(self._home().now()), -1):
            self.draft.tables["register"]["last_month"] = last
        if not self._home().register.columns.label:
            self._settle_outcomes()
        elif not {*map(label_key, labels)} <= {"0", "1"}:
            self._settle_label(labels)
        if len(medians) > 1:
            self._settle_currencies(medians)
        return rows, first, last

    def _home(self) -> Home:
        return Home(self.workspace, parse_settings(self.draft.document()))

    def _header(self, file: Path, preset: str | None) -> list[str]:
        if not preset:
            return header(Home(self.workspace, Settings()), file)
        home = Home(
            self.workspace, parse_settings({"register": {"preset": preset, "first_month": "2000-01"}})
        )
        return header(home, file, register_fields(home.register.columns))

    def _recognise_preset(self) -> str | None:
        for preset in sorted(path.stem for path in (PRESETS / "register").glob("*.toml")):
            with suppress(FileRefusal):
                present = present_roles(preset, [self._header(self.files[0], preset)])
                if present["occurred_at"] and present["amount"] and sum(present.values()) > len(present) / 2:
                    return preset
        return None

    def _unmap_absent(self, preset: str, headers: Sequence[Sequence[str]]) -> None:
        given = load_preset("register", preset)["register"]["columns"]
        absent = [role for role, is_present in present_roles(preset, headers).items() if not is_present]
        if needed := [given[role] for role in absent if role in ("occurred_at", "amount")]:
            raise Refusal(f"The preset {preset} needs the column {needed[0]} in every file. Try without it.")
        self.columns.update(dict.fromkeys(absent, ""))
        lacking = [given[role] for role in absent]
        for key in ("categorical", "numeric"):
            if gone := [
                name for name in given.get(key, ()) if not all(first_present([name], h) for h in headers)
            ]:
                self.columns[key] = [name for name in given[key] if name not in gone]
                lacking += gone
        if lacking:
            self._note("register.columns", f"Not every file has {', '.join(lacking)}, so that is left out.")

    def _ask_for_required(self, names: Sequence[str]) -> None:
        has_banks = {"sender_bank", "recipient_bank"} <= self.columns.keys()
        required = ["occurred_at", "amount", *(() if has_banks else ("sender", "recipient"))]
        for role in ROLES:
            question = Question(role, f"Which column is {role}?", tuple(names))
            if role in self.answers or (role in required and role not in self.columns):
                self.columns[role] = self._insist(question)

    def _read_files(self) -> tuple[int, str, str, list[str], dict[str, float]]:
        home = self._home()
        fields = [f for f in register_fields(home.register.columns) if f.kind != "label" or f.negative]
        unsettled_label = self.columns.get("label")
        # Names with spaces around them are no user's column.
        fields += [Field(" label ", unsettled_label)] if unsettled_label else []
        fields += [Field(" currency ", self.currency, "country")] if self.currency else []
        clock = "reported_at" if home.register.columns.reported_at else "occurred_at"
        tallies = []
        with connect(home) as connection:
            for file in self.files:
                read_table(connection, home, file, fields, "surveyed")
                query = render("extracts/survey", clock=clock, label=unsettled_label, currency=self.currency)
                tallies += connection.execute(query).fetchall()
        if not tallies:
            raise Refusal("The files have no rows, so they tell nothing of the register's dates.")
        currencies, counts, firsts, lasts, medians, labels = zip(*tallies, strict=True)
        typical = {
            c: m if n >= 1000 else math.nan for c, n, m in zip(currencies, counts, medians, strict=True) if c
        }
        values = sorted({label for found in labels for label in found or ()})
        return sum(counts), month_of(min(firsts)), month_of(max(lasts)), values, typical

    def _settle_label(self, values: Sequence[str]) -> None:
        text = f"Which value of {self.columns['label']!r} is the positive one?"
        if answer := self._answer(Question("positive", text, tuple(values))):
            self.columns["positive"] = [answer]
            self.columns["negative"] = [value for value in values if label_key(value) != label_key(answer)]
        else:
            self.columns["positive"], self.is_ready = [], False
            listed = ", ".join(map(quoted, values[:20]))
            self._note("register.columns", f"QUESTION: {text} It has {listed}. Put it under positive.")

    def _settle_outcomes(self) -> None:
        text = (
            "There is no label column, so models can learn only from outcome files. Does a row that "
            "nobody has reviewed count as negative, or as unknown?"
        )
        if answer := self._answer(Question("unreviewed", text, ("negative", "unknown"))):
            self.draft.tables["register.outcomes"] = {"inbox": "outcomes", "unreviewed": answer}
        else:
            self._note("register.outcomes", f"QUESTION: {text} To train, fill in [register.outcomes].")

    def _settle_currencies(self, medians: Mapping[str, float]) -> None:
        text = (
            f"Column {self.currency!r} has {len(medians)} currencies. Are the amounts all converted to one "
            "currency already, or is each in its own?"
        )
        answer = self._answer(Question("amounts", text, ("converted", "own")))
        if answer is None and (proof := sign_of_conversion(medians)):
            self._note(
                "register.columns",
                f"CHECK: {text} They are read as converted, because {proof}. If they are not, set "
                "amount_currency and [register.columns.rates].",
            )
        elif answer != "converted":
            rates = {currency: self._rate(currency) for currency in sorted(medians)}
            self.columns["amount_currency"] = self.currency
            self.draft.tables["register.columns.rates"] = rates
            if None in rates.values():
                self.is_ready = False
                remedy = "If converted, delete amount_currency. If not, fill in [register.columns.rates]."
                self._note("register.columns", f"QUESTION: {text} {remedy}")

    def _rate(self, currency: str) -> float | None:
        answer = self._answer(
            Question(currency, f"What is one {currency} worth in the currency you monitor in?")
        )
        if not answer:
            return None
        with suppress(ValueError):
            if 0 < float(answer) < math.inf:
                return float(answer)
        raise Refusal(f"{answer!r} is no rate for {currency}. Write a number like 1.08.")

    def _answer(self, question: Question) -> str | None:
        answer = self.answers.get(question.key) or (self.ask(question) if self.ask else None)
        if answer and question.choices and answer not in question.choices:
            raise Refusal(f"{question.key} cannot be {answer!r}. Choose from: {', '.join(question.choices)}.")
        return answer

    def _insist(self, question: Question) -> str:
        if answer := self._answer(question):
            return answer
        raise Refusal(
            f"{question.text} Run `aml init` in a terminal to be asked, or add --answer {question.key}=VALUE "
            f"with one of: {', '.join(map(quoted, question.choices[:40]))}."
        )

    def _note(self, table: str, text: str) -> None:
        self.draft.remarks[table].append(text)
        self.notices.append(text)
