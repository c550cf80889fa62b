"""Figures over all the runs in a folder: ours, OmniTool's, and whatever is left of damaged ones."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from math import ceil
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, Field, ValidationError

from omnitool.errors import InputError
from omnitool.runs.step import FORMAT_VERSION, Outcome

STAGES = ("parse", "look", "decide", "act", "step", "run")
_RECORDS = ("run.json", "trajectory.json", "plan.json")
_ELEMENTS = b', "elements": ['
_Amount = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class Latency(BaseModel):
    """In seconds. Each percentile is a time that was measured, never one between two."""

    count: int
    p50: float
    p90: float
    p99: float
    max: float


class ModelUse(BaseModel):
    """A total is None if any run leaves it unknown."""

    runs: int = 0
    done: int = 0
    calls: int | None = 0
    input_tokens: int | None = 0
    output_tokens: int | None = 0
    cost: float | None = 0
    known_cost: float = 0
    """In US dollars, of the runs whose cost is known."""
    unpriced_runs: int = 0


class Stats(BaseModel):
    format_version: int = 1
    runs: int = 0
    steps: int = 0
    outcomes: dict[str, int] = {}
    """Also "unfinished" (going on, or killed) and "unknown" (no readable run.json, as in OmniTool's)."""
    verification: dict[str, int] = {}
    """Of the runs that are done."""
    latency: dict[str, Latency] = {}
    models: dict[str, ModelUse] = {}
    """Also "none" (no model was called) and "unknown"."""
    total: ModelUse = Field(default_factory=ModelUse)
    guards: dict[str, int] = {}
    days: dict[str, dict[str, int]] = {}
    """The outcomes of each day, oldest first."""
    damaged: dict[str, str] = {}
    """What is wrong with a folder. All that could be read of it is counted."""


class _Totals(BaseModel):
    calls: int | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: _Amount | None = None
    seconds: _Amount | None = None


class _Summary(BaseModel):
    """The part of run.json that counts here. What it lacks is unknown, where `Run` would say zero."""

    format_version: int = Field(default=FORMAT_VERSION, le=FORMAT_VERSION)
    started: str = ""
    settings: dict[str, Any] = {}
    outcome: Outcome | None = None
    verification: str | None = None
    totals: _Totals = _Totals()


class _Effect(BaseModel):
    guard: str | None = None


class _Step(BaseModel):
    by: str = "agent"
    latency_omniparser: _Amount | None = None
    latency_vlm: _Amount | None = None
    timings: dict[str, _Amount] = {}
    effects: list[_Effect] = []


@dataclass
class _Tally:
    stats: Stats = field(default_factory=Stats)
    seconds: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))

    def add(self, folder: Path) -> None:
        stats, summary = self.stats, self._summary(folder)
        outcome = str(summary.outcome or "unfinished") if summary else "unknown"
        summary = summary or _Summary()
        stats.runs += 1
        _count(stats.outcomes, outcome)
        _count(stats.days.setdefault(_day(summary.started, folder.name), {}), outcome)
        if outcome == Outcome.DONE:
            _count(stats.verification, summary.verification or "claimed")
        if summary.outcome and summary.totals.seconds is not None:
            self.seconds["run"].append(summary.totals.seconds)
        called = summary.totals.calls != 0
        model = str(summary.settings.get("model") or "unknown") if called else "none"
        for use in (stats.total, stats.models.setdefault(model, ModelUse())):
            _spend(use, summary.totals if called else _Totals(calls=0, input_tokens=0, output_tokens=0, cost=0))
            use.done += outcome == Outcome.DONE
        for step in self._steps(folder):
            self._add_step(step, called)

    def _add_step(self, step: _Step, by_a_model: bool) -> None:
        self.stats.steps += 1
        for effect in step.effects:
            if effect.guard:
                _count(self.stats.guards, effect.guard)
        if step.by == "person":
            return
        times = dict[str, float | None](step.timings)
        # A routine's steps are not timed, and hold zeros.
        times |= {"parse": step.latency_omniparser or None, "step": sum(step.timings.values()) or None}
        times["decide"] = step.latency_vlm if by_a_model else None
        for stage, seconds in times.items():
            if seconds is not None:
                self.seconds[stage].append(seconds)

    def _summary(self, folder: Path) -> _Summary | None:
        try:
            return _Summary.model_validate_json((folder / "run.json").read_text("utf-8-sig", errors="replace"))
        except FileNotFoundError:
            pass
        except (OSError, ValidationError):
            self.stats.damaged[folder.name] = "run.json is damaged, or from a newer omnitool"
        return None

    def _steps(self, folder: Path) -> Iterator[_Step]:
        try:
            with (folder / "trajectory.json").open("rb", buffering=1 << 18) as lines:
                for number, line in enumerate(lines, 1):
                    if step := _read_step(line):
                        yield step
                    elif line.strip() and line.endswith(b"\n"):  # a last line without its end was cut off by a kill
                        self.stats.damaged.setdefault(folder.name, f"line {number} of trajectory.json is damaged")
        except FileNotFoundError:
            pass
        except OSError as error:
            self.stats.damaged[folder.name] = f"trajectory.json cannot be read: {error.strerror}"


def run_folders(run_folder: str | Path) -> list[Path]:
    """The runs in a folder and its subfolders, by name. The folder itself may be one."""
    folder = Path(run_folder).expanduser()
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file, not a folder of runs.")
    return list(_runs_in(folder, depth=4))


def collect_stats(run_folder: str | Path) -> Stats:
    """A folder that does not exist yet has no runs."""
    tally = _Tally()
    for folder in run_folders(run_folder):
        tally.add(folder)
    stats = tally.stats
    stats.latency = {stage: _latency(tally.seconds[stage]) for stage in STAGES if tally.seconds[stage]}
    stats.outcomes, stats.guards = (dict(Counter(counts).most_common()) for counts in (stats.outcomes, stats.guards))
    stats.days = dict(sorted(stats.days.items()))
    return stats


def _runs_in(folder: Path, depth: int) -> Iterator[Path]:
    with suppress(OSError):
        inside = {path.name: path for path in folder.iterdir()}
        if is_run := any(name in inside for name in _RECORDS):
            yield folder
        for name in sorted(inside) if depth else ():
            # OmniTool's UI can leave a record in the folder of all runs, so dated folders are looked into even there.
            if not name.startswith(".") and (not is_run or name[:8].isdigit()):
                yield from _runs_in(inside[name], depth - 1)


def _read_step(line: bytes) -> _Step | None:
    line = line.removeprefix(b"\xef\xbb\xbf")
    # The elements come last and are nearly all of a line, so they are not parsed.
    if line.endswith(b"]}\n") and (cut := line.find(_ELEMENTS)) > 0:
        with suppress(ValidationError):
            return _Step.model_validate_json(line[:cut] + b"}")
    with suppress(ValidationError):
        return _Step.model_validate_json(line.decode(errors="replace"))
    return None


def _spend(use: ModelUse, totals: _Totals) -> None:
    use.runs += 1
    use.unpriced_runs += totals.cost is None
    use.known_cost += totals.cost or 0
    for name in ("calls", "input_tokens", "output_tokens", "cost"):
        ours, theirs = getattr(use, name), getattr(totals, name)
        setattr(use, name, None if None in (ours, theirs) else ours + theirs)


def _count(counts: dict[str, int], name: str) -> None:
    counts[name] = counts.get(name, 0) + 1


def _day(started: str, folder_name: str) -> str:
    date = re.match(r"(\d{4})-(\d\d)-(\d\d)", started) or re.match(r"(\d{4})(\d\d)(\d\d)_", folder_name)
    return "-".join(date.groups()) if date else "unknown"


def _latency(seconds: list[float]) -> Latency:
    seconds = sorted(seconds)
    p50, p90, p99, longest = (round(seconds[ceil(len(seconds) * rank / 100) - 1], 3) for rank in (50, 90, 99, 100))
    return Latency(count=len(seconds), p50=p50, p90=p90, p99=p99, max=longest)
