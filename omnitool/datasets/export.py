"""Run folders in, a folder of training sets out."""

import json
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from xxhash import xxh3_128_digest

from omnitool.datasets.card import card
from omnitool.datasets.examples import MAKERS, Example, task_of
from omnitool.datasets.moments import Moment, Parse, moments
from omnitool.datasets.privacy import Veil, typed_passwords
from omnitool.datasets.recorded import LeftOut
from omnitool.datasets.shelf import Shelf
from omnitool.datasets.splits import family, held_out
from omnitool.errors import InputError
from omnitool.executor.secrets import Secret
from omnitool.files import writing
from omnitool.runs.reader import read_run
from omnitool.runs.stats import run_folders
from omnitool.runs.step import Outcome, Run, Step

OUTCOMES = (*map(str, Outcome), "unfinished", "unknown")
_BEST_FIRST = ("verified", "judged", "claimed", "")


@dataclass(frozen=True)
class Choices:
    kinds: Sequence[str] = tuple(MAKERS)
    outcomes: Sequence[str] = OUTCOMES
    test_share: float = 0.1
    seed: int = 0
    secrets: Sequence[Secret] = field(default=(), repr=False)

    def __post_init__(self) -> None:
        for option, given, known in (("--kind", self.kinds, MAKERS), ("--outcome", self.outcomes, OUTCOMES)):
            if unknown := [word for word in given if word not in known]:
                raise InputError(f"{option} takes {', '.join(known)}, and not {unknown[0]!r}.")
        if not 0 <= self.test_share < 1:
            raise InputError("--test-share is a fraction from 0 to below 1, such as 0.1")


class Report(BaseModel):
    """export.json"""

    format_version: int = 1
    runs: int = 0
    rows: dict[str, dict[str, int]] = {}
    outcomes: Counter[str] = Counter()
    authors: Counter[str] = Counter()
    left_out: dict[str, dict[str, int]] = {}
    passwords_found: int = 0
    damaged: dict[str, str] = {}


@dataclass(frozen=True)
class _Source:
    folder: Path
    family: str
    verification: str
    passwords: list[str]


def export(
    paths: Sequence[Path],
    output: Path,
    choices: Choices,
    parse: Parse,
    progress: Callable[[list[Any]], Iterable[Any]] = iter,
) -> Report:
    """The output appears whole or not at all. `parse` is called only for pictures without recorded elements."""
    output = output.resolve()
    with writing(output):
        if output.exists() and (not output.is_dir() or any(output.iterdir())):
            raise InputError(f"{output} exists and is not an empty folder. Name another, or remove it.")
        folders = find_runs(paths)
        output.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".export", dir=output.parent) as draft:
            (shelf := Shelf(Path(draft) / "sets")).folder.mkdir(mode=0o700)
            report = _Export(shelf, choices, parse).fill(folders, progress)
            if output.exists():
                output.rmdir()
            shelf.folder.rename(output)
    return report


def find_runs(paths: Sequence[Path]) -> list[Path]:
    if missing := [path for path in paths if not path.exists()]:
        raise InputError(f"There is no folder {missing[0]}.")
    if not (found := dict.fromkeys(folder.resolve() for path in paths for folder in run_folders(path))):
        raise InputError(f"There is no run in {', '.join(map(str, paths[:3]))}.")
    return list(found)


class _Export:
    def __init__(self, shelf: Shelf, choices: Choices, parse: Parse) -> None:
        self._shelf, self._choices, self._parse = shelf, choices, parse
        self._report = Report()
        self._left_out: dict[str, Counter[str]] = defaultdict(Counter)
        self._seen: set[bytes] = set()
        self._passwords: dict[str, None] = {}

    def fill(self, folders: list[Path], progress: Callable[[list[Any]], Iterable[Any]]) -> Report:
        report, choices = self._report, self._choices
        # Of duplicates the first is kept, so the surest runs go first.
        sources = sorted(self._survey(folders), key=lambda source: _BEST_FIRST.index(source.verification))
        test = held_out((source.family for source in sources), choices.test_share, choices.seed)
        for source in progress(sources):
            if run := self._read(source.folder):
                veil = Veil(run, choices.secrets, source.passwords, list(self._passwords))
                report.runs += 1
                report.outcomes[_outcome(run)] += 1
                for moment in moments(run, veil, self._parse, self._left_out["all"]):
                    self._take(moment, "test" if source.family in test else "train")
        report.rows = {
            kind: dict(sorted(self._shelf.counts[kind].items(), reverse=True))
            for kind in MAKERS
            if kind in self._shelf.counts
        }
        report.left_out = {kind: dict(+counts) for kind, counts in self._left_out.items() if +counts}
        report.passwords_found = len(self._passwords)
        if not report.rows:
            reasons = [*sum(self._left_out.values(), Counter[str]()), *report.damaged.values()]
            raise InputError(f"Nothing in these runs can be exported: {'; '.join(reasons[:4]) or 'they have no steps'}")
        self._shelf.write_coco({"description": "Screen elements, model-labelled", "version": "1"})
        (self._shelf.folder / "README.md").write_text(card(report.model_dump()), "utf-8", errors="replace")
        shared = report.model_dump() | {"damaged": len(report.damaged)}  # the reasons name the user's own paths
        (self._shelf.folder / "export.json").write_text(json.dumps(shared, indent=2))
        return report

    def _survey(self, folders: list[Path]) -> Iterator[_Source]:
        """A first pass, since a password that one run types may stand in another's task."""
        for folder in folders:
            if not (run := self._read(folder)):
                continue
            try:
                passwords = list(typed_passwords(run))
            except LeftOut:
                self._report.damaged[str(folder)] = "its elements are damaged, so it cannot be searched for passwords"
                continue
            self._passwords |= dict.fromkeys(passwords)
            if _outcome(run) not in self._choices.outcomes:
                self._left_out["all"]["run with another outcome"] += 1
            else:
                sure = run.verification or ("claimed" if run.outcome is Outcome.DONE else "")
                yield _Source(folder, family(task_of(run)), sure, passwords)

    def _read(self, folder: Path) -> Run | None:
        try:
            return read_run(folder)
        except (InputError, RecursionError) as error:
            self._report.damaged[str(folder)] = str(error)
            return None

    def _take(self, moment: Moment, split: str) -> None:
        run, author = moment.run, _author(moment.run, moment.step)
        self._report.authors[author] += 1
        labels = {
            "task": moment.veil.hide(task_of(run)),
            "run": run.folder.name,
            "step": moment.step.number,
            "outcome": _outcome(run),
            "verification": run.verification or "",
            "author": author,
        }
        for kind in dict.fromkeys(self._choices.kinds):
            for example in _examples(kind, moment):
                if isinstance(example, LeftOut):
                    self._left_out[kind][str(example)] += 1
                elif (identity := xxh3_128_digest(ascii((kind, example.identity)).encode())) in self._seen:
                    self._left_out[kind]["duplicate"] += 1
                else:
                    self._seen.add(identity)
                    self._shelf.add(kind, split, example.picture, example.columns | labels)


def _examples(kind: str, moment: Moment) -> Iterator[Example | LeftOut]:
    try:
        yield from MAKERS[kind](moment)
    except LeftOut as reason:
        yield reason


def _outcome(run: Run) -> str:
    return str(run.outcome or ("unfinished" if run.settings else "unknown"))


def _author(run: Run, step: Step) -> str:
    if step.by == "person":
        return "person"
    return str(run.settings.get("model") or "unknown model") if step.usage.calls or not run.settings else "script"
