"""Opens run folders: ours, whole or cut off by a kill, and OmniTool's."""

import json
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from omnitool.errors import InputError, explain
from omnitool.runs.step import FORMAT_VERSION, Instruction, Ledger, Run, Step


def read_run(folder: str | Path) -> Run:
    folder = Path(folder)
    summary, plan, trajectory = (_text(folder / name) for name in ("run.json", "plan.json", "trajectory.json"))
    if not (summary or plan or trajectory):
        raise InputError(f"{folder} is not a run folder: it has no run.json, plan.json or trajectory.json.")
    try:
        fields = json.loads(summary or "{}")
        if fields.get("format_version", FORMAT_VERSION) > FORMAT_VERSION:
            raise InputError(f"{folder} was written by a newer omnitool (format {fields['format_version']}).")
        return Run.model_validate(fields | {"folder": folder, "plan": _plan(plan), "steps": _steps(trajectory)})
    except ValidationError as error:
        raise InputError(f"The run in {folder} is damaged: {explain(error)}") from None
    except (ValueError, AttributeError, TypeError) as error:
        raise InputError(f"The run in {folder} is damaged: {error}") from None


def _text(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig", errors="replace").strip()
    except (FileNotFoundError, NotADirectoryError):
        return ""
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}") from None


def _plan(text: str) -> list[str]:
    try:
        return [str(step) for step in json.loads(text).values()]
    except (ValueError, AttributeError):  # OmniTool saves whatever the model wrote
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
        steps.append(Step.model_validate(fields | {"number": number, "ledger": _ledger(fields.get("ledger"))}))
    return steps


def _ledger(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    try:
        return Ledger.model_validate_json(value)
    except ValidationError:
        return Ledger(instruction_or_question=Instruction(answer=value))
