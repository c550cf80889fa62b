"""Opens run folders: ours, whole or cut off by a kill, and OmniTool's."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from omnitool.errors import InputError, explain
from omnitool.files import reading
from omnitool.runs.step import FORMAT_VERSION, Instruction, Ledger, Run, Step


def read_run(folder: str | Path) -> Run:
    folder = Path(folder)
    trajectory = _text(folder / "trajectory.json")
    if not (trajectory or _text(folder / "run.json") or _text(folder / "plan.json")):
        raise InputError(f"{folder} is not a run folder: it has no run.json, plan.json or trajectory.json.")
    run = read_summary(folder)
    with naming_damage(folder):
        run.steps = _steps(trajectory)
    return run


def read_summary(folder: Path) -> Run:
    """The run without its steps."""
    with naming_damage(folder):
        fields = json.loads(_text(folder / "run.json") or "{}")
        if fields.get("format_version", FORMAT_VERSION) > FORMAT_VERSION:
            raise InputError(f"{folder} was written by a newer omnitool (format {fields['format_version']}).")
        return Run.model_validate(fields | {"folder": folder, "plan": _plan(_text(folder / "plan.json")), "steps": []})


def read_step(fields: Any, number: int) -> Step:
    return Step.model_validate(fields | {"number": number, "ledger": _ledger(fields.get("ledger"))})


@contextmanager
def naming_damage(folder: Path) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise InputError(f"The run in {folder} is damaged: {explain(error)}") from None
    except KeyError as error:
        raise InputError(f"The run in {folder} is damaged: {error} is missing") from None
    except (ValueError, AttributeError, TypeError, OverflowError, RecursionError) as error:
        raise InputError(f"The run in {folder} is damaged: {error}") from None


def _text(path: Path) -> str:
    with reading(path), suppress(FileNotFoundError, NotADirectoryError):
        return path.read_text("utf-8-sig", errors="replace").strip()
    return ""


def _plan(text: str) -> list[str]:
    try:
        return [str(step) for step in json.loads(text).values()]
    except (ValueError, AttributeError, RecursionError):  # OmniTool saves whatever the model wrote
        return [line.strip() for line in text.splitlines() if any(map(str.isalpha, line))]


def _steps(text: str) -> list[Step]:
    lines = [line for line in text.split("\n") if line.strip()]
    steps = []
    for number, line in enumerate(lines, 1):
        try:
            fields = json.loads(line)
        except ValueError:
            if number == len(lines):  # cut off by a kill or a full disk
                break
            raise ValueError(f"line {number} of trajectory.json is not JSON") from None
        steps.append(read_step(fields, number))
    return steps


def _ledger(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    try:
        return Ledger.model_validate_json(value)
    except ValidationError:
        return Ledger(instruction_or_question=Instruction(answer=value))
