"""Browsing: a list of thousands of runs, and one step of a long run, without reading the rest."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from omnitool.errors import InputError
from omnitool.files import reading
from omnitool.runs.reader import naming_damage, read_step, read_summary
from omnitool.runs.step import Run, Step

_PARTS = ("run.json", "trajectory.json", "plan.json")


@dataclass(frozen=True)
class ListedRun:
    name: str
    task: str
    """For a folder of OmniTool's, which records no task, the first line of its plan."""
    started: str = ""
    outcome: str = "unknown"
    answer: str = ""
    model: str = ""
    steps: int | None = None

    @cached_property
    def words(self) -> str:
        parts = self.name, self.task, self.started, self.outcome.replace("_", " "), self.answer, self.model
        return " ".join(parts).casefold()


def list_runs(run_folder: Path, search: str = "") -> list[ListedRun]:
    """The runs in which every searched word occurs, newest first. A damaged one is listed as such."""
    try:
        folders = [entry.path for entry in os.scandir(run_folder) if not entry.name.startswith(".")]
    except OSError:
        return []
    runs = [_listed(folder, *found) for folder in folders if (found := _first_part(folder))]
    matching = (run for run in runs if all(word in run.words for word in search.casefold().split()))
    return sorted(matching, key=lambda run: (run.started, len(run.name), run.name), reverse=True)


def _first_part(folder: str) -> tuple[str, int, int] | None:
    for part in _PARTS:
        with suppress(OSError):
            found = os.stat(f"{folder}{os.sep}{part}")  # noqa: PTH116 - pathlib would double the time of a listing
            return part, found.st_mtime_ns, found.st_size
    return None


@lru_cache(maxsize=50_000)
def _listed(place: str, part: str, *_stamp: int) -> ListedRun:
    folder = Path(place)
    try:
        run = read_summary(folder)
    except InputError:
        return ListedRun(folder.name, "", _time_in(folder.name), "damaged")
    if part != "run.json":
        return ListedRun(folder.name, run.plan[0] if run.plan else "", _time_in(folder.name))
    outcome, model = run.outcome or "unfinished", str(run.settings.get("model") or "")
    return ListedRun(folder.name, run.task, run.started[:19], outcome, run.answer, model, run.totals.steps)


def _time_in(name: str) -> str:
    try:
        return datetime.strptime(name[:15], "%Y%m%d_%H%M%S").isoformat()
    except ValueError:
        return ""


class OpenRun:
    """A run whose steps are read when they are asked for. `run.steps` stays empty."""

    def __init__(self, run_folder: Path, name: str) -> None:
        self.folder = run_folder / name
        if not _is_plain(name) or not _first_part(str(self.folder)):
            raise InputError(f"There is no run named {name!r} in {run_folder}.")

    @cached_property
    def run(self) -> Run:
        return read_summary(self.folder)

    @cached_property
    def _lines(self) -> list[bytes]:
        path = self.folder / "trajectory.json"
        with reading(path), suppress(FileNotFoundError):
            return _whole_lines(path, path.stat().st_mtime_ns, path.stat().st_size)
        return []

    def __len__(self) -> int:
        return len(self._lines)

    def step(self, number: int) -> Step:
        if not 1 <= number <= len(self):
            raise InputError(f"The run has no step {number}.")
        with naming_damage(self.folder):
            return read_step(_fields(self._lines[number - 1]), number)

    def plan_at(self, number: int) -> list[str]:
        """The plan as it stood at that step."""
        for earlier in range(min(number, len(self)), 0, -1):
            if b'"plan": [' in self._lines[earlier - 1] and (plan := self.step(earlier).plan):
                return plan
        return self.run.plan

    def file(self, path: str) -> Path | None:
        """A file of the run. Nothing outside its folder is one, whatever links there are."""
        if not all(map(_is_plain, path.split("/"))):
            return None
        with suppress(OSError, RuntimeError):
            if (file := (self.folder / path).resolve()).is_relative_to(self.folder.resolve()) and file.is_file():
                return file
        return None


def _is_plain(name: str) -> bool:
    return bool(name) and name.isprintable() and not name.startswith(".") and not set(name) & set("/\\:")


def _fields(line: bytes) -> Any:
    return json.loads(line.decode("utf-8-sig", errors="replace"))


@lru_cache(maxsize=2)
def _whole_lines(path: Path, *_stamp: int) -> list[bytes]:
    with path.open("rb") as file:
        lines = [line for line in file if not line.isspace()]
    try:
        _fields(lines[-1])
    except (ValueError, IndexError, RecursionError):  # cut off by a kill or a full disk
        return lines[:-1]
    return lines
