"""Judges a task by what its programs stored. The agent's word counts only in that it must give up an impossible one."""

from collections.abc import Iterator
from math import isclose

from omnitool.gym.state import Sheet, State
from omnitool.gym.task import Goal, Task, Value
from omnitool.runs.step import Outcome


def problems(task: Task, before: State, after: State, outcome: Outcome | None) -> list[str]:
    """Empty if the task is passed."""
    found = [*_unmet(task.goal, before, after), *_damage(task.goal, before, after)]
    if task.impossible:
        found += [f"{path} was made" for path in after.files.keys() - before.files.keys()]
        if outcome is not Outcome.FAILED:
            found.append(f"the task is impossible, but the run ended as {outcome}")
    return found


def reward(state: State) -> float | None:
    """A MiniWoB++ page's own, for its first episode."""
    given = next((record["reward"] for record in state.records if "reward" in record), None)
    return given if isinstance(given, int | float) else None


def _unmet(goal: Goal, before: State, after: State) -> Iterator[str]:
    yield from (f"{path} is still there" for path in goal.gone if path in after.files)
    for path in dict.fromkeys([*goal.files, *goal.contains, *goal.cells, *goal.formulas]):
        content = after.files.get(path)
        if content is None:
            yield f"{path} does not exist"
        elif path in goal.cells or path in goal.formulas:
            yield from _unmet_in_sheet(goal, path, before.files.get(path), content)
        elif path in goal.files and _tidy(content) != _tidy(goal.files[path]):
            yield f"{path} holds {_brief(content)}, not {_brief(goal.files[path])}"
        elif path in goal.contains and _tidy(goal.contains[path]) not in _tidy(content):
            yield f"{path} does not contain {_brief(goal.contains[path])}"
    if goal.reward is not None:
        if (given := reward(after)) is None or given < goal.reward:
            yield "the page gave no reward" if given is None else f"the page's reward is {given:g}"
    elif after.records != goal.records:
        yield f"the program stored {_brief(after.records)}, not {_brief(goal.records)}"


def _unmet_in_sheet(goal: Goal, path: str, old: str | Sheet | None, new: str | Sheet) -> Iterator[str]:
    if not isinstance(new, Sheet):
        yield f"{path} is not a workbook"
        return
    old = old if isinstance(old, Sheet) else Sheet({})
    named, formulas = goal.cells.get(path, {}), goal.formulas.get(path, [])
    for cell in sorted({*old.cells, *new.cells, *named}):
        follows = cell in formulas or cell in old.formulas  # its value comes from other cells
        wanted, value = named.get(cell, old.cells.get(cell)), new.cells.get(cell)
        if (cell in named or not follows) and not _same(value, wanted):
            yield f"{path}: {cell} is {_brief(value)}, not {_brief(wanted)}"
    for cell in sorted({*formulas, *(old.formulas - named.keys())} - new.formulas):
        yield f"{path}: {cell} holds no formula"


def _damage(goal: Goal, before: State, after: State) -> Iterator[str]:
    named = {*goal.files, *goal.contains, *goal.gone, *goal.cells, *goal.formulas}
    gone_folders = tuple(path for path in goal.gone if path.endswith("/"))
    for path, content in before.files.items():
        if path in named or path.startswith(gone_folders):
            continue
        if path not in after.files:
            yield f"{path} is lost"
        elif isinstance(content, Sheet):
            yield from _unmet_in_sheet(Goal(), path, content, after.files[path])
        elif _tidy(after.files[path]) != _tidy(content):
            yield f"{path} was changed"


def _tidy(content: str | Sheet) -> str:
    """Editors differ over the last line's end."""
    return str(content).replace("\r\n", "\n").rstrip("\n")


def _same(value: Value | None, wanted: Value | None) -> bool:
    if isinstance(value, int | float) and isinstance(wanted, int | float):
        return isclose(value, wanted, rel_tol=1e-12, abs_tol=1e-9)
    return value == wanted


def _brief(value: object) -> str:
    text = "nothing" if value in (None, []) else repr(value)
    return text if len(text) <= 300 else f"{text[:150]}…{text[-150:]}"
