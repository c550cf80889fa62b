"""Works out from the journal what became of a step that was cut off."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from omnitool.actions import Deed, describe
from omnitool.errors import InputError
from omnitool.runs.step import Effect, Run, Step

_JOURNAL = "journal.jsonl"
PENDING = ".step.json"
"""The step whose actions are being sent."""
UNKNOWN = "RESULT UNKNOWN: the run was cut off here, so it may or may not have arrived; see what the screen shows"


def unfinished_step(run: Run) -> Step | None:
    try:
        step = Step.model_validate_json((run.folder / PENDING).read_bytes())
    except (FileNotFoundError, ValidationError):  # after a power cut it can be empty
        with _trusting_journal(run.folder):
            return _step_from_intents(run)
    return step if step.number == len(run.steps) + 1 else None


def recover_effects(folder: Path, step: Step) -> list[Effect]:
    with _trusting_journal(folder):
        return _effects(folder, step)


def _effects(folder: Path, step: Step) -> list[Effect]:
    effects: dict[int, Effect] = {}
    for entry in _entries(folder, step.number):
        if entry["index"] >= len(step.actions):  # it was stopped before it was sent
            continue
        action = step.actions[entry["index"]]
        if entry["event"] == "effect":
            effects[entry["index"]] = Effect.model_validate(entry)
        else:
            unknown = isinstance(action, Deed)
            words = entry.get("words") or describe(action)
            told = {"action": words, "result": UNKNOWN if unknown else "cut off", "unknown": unknown}
            effects[entry["index"]] = Effect.model_validate(entry | told | {"surprise": True})
    return [effects[index] for index in sorted(effects)]


def _step_from_intents(run: Run) -> Step | None:
    number = len(run.steps) + 1
    if not (actions := [entry["action"] for entry in _entries(run.folder, number) if entry["event"] == "intent"]):
        return None
    names = {f"{kind}_path": str(run.folder / f"{kind}_{number}.png") for kind in ("screenshot", "som_screenshot")}
    return Step.model_validate({"number": number, "actions": actions} | names)


def _entries(folder: Path, number: int) -> list[dict[str, Any]]:
    entries = [json.loads(line) for line in (folder / _JOURNAL).read_bytes().splitlines() if line.strip()]
    return [entry for entry in entries if entry["step"] == number and entry["event"] in ("intent", "effect")]


@contextmanager
def _trusting_journal(folder: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        problem = "is missing or damaged, so it is not known which actions were sent"
        raise InputError(f"{folder / _JOURNAL} {problem}.") from None
