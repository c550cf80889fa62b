"""Lessons from finished runs, kept in their folders and offered to later runs of a like task."""

import json
import re
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError

from omnitool import actions as verbs
from omnitool.actions import Action, Deed, Done, Fail, describe
from omnitool.errors import InputError, StorageError, one_line, quoted
from omnitool.files import write_whole
from omnitool.runs.likeness import likeness, terms
from omnitool.runs.stats import run_folders
from omnitool.runs.step import Effect, Outcome, Run

FILE = "lesson.json"
_TEACHING = (Outcome.DONE, Outcome.FAILED, Outcome.STUCK, Outcome.OVER_BUDGET)
_ALIKE = 0.5
_OFFERED, _OFFERED_LENGTH = 3, 2400
_TASK_LENGTH, _ADVICE_LENGTH, _PHRASE_LENGTH = 400, 300, 80
_ROUTE, _DEAD_ENDS = 16, 4
_BLANK = "…"
_PRIVATE = r"\{secret:\w+\}|(?<![\w.+-])[\w.+-]+@[\w.-]+|\d[\d .,/-]{2,}\d"


class Lesson(BaseModel):
    format_version: Literal[1] = 1
    task: str
    """Without the values that the run typed or read, as is all the rest."""
    started: str = ""
    outcome: Outcome
    verified: bool = False
    advice: str = ""
    """The model's own sentence."""
    route: list[str] = []
    dead_ends: list[str] = []
    folder: Path = Field(default=Path(), exclude=True)

    def __str__(self) -> str:
        ending = "done and verified" if self.verified else self.outcome.replace("_", " ")
        parts = {"Advice": self.advice, "Route": " > ".join(self.route), "Dead ends": "; ".join(self.dead_ends)}
        lines = [f"{title}: {text}" for title, text in parts.items() if text]
        return "\n  ".join(map(one_line, [f"{quoted(self.task)} ({ending})", *lines]))


def keep_lesson(run: Run) -> None:
    """Write down what the run has to teach, if anything. A run is none the worse if that fails."""
    path = run.folder / FILE
    with suppress(OSError, StorageError):
        if lesson := _learn(run):
            write_whole(path, json.dumps(lesson.model_dump(mode="json"), indent=2).encode())
        else:
            path.unlink(missing_ok=True)  # from before the run was resumed


def list_lessons(run_folder: str | Path, task: str | None = None) -> list[Lesson]:
    """All lessons, the newest first; or those that a run of `task` would be offered."""
    lessons = [lesson for lesson in map(_read, reversed(run_folders(run_folder))) if lesson]
    if task is None:
        return lessons
    wanted = terms(task)
    scored = [(score, lesson) for lesson in lessons if (score := likeness(wanted, terms(lesson.task))) >= _ALIKE]
    scored.sort(key=lambda pair: (-round(pair[0], 1), not pair[1].verified))
    offered: dict[str, Lesson] = {}
    for _, lesson in scored:
        offered.setdefault(repr((lesson.advice, lesson.route, lesson.dead_ends)), lesson)
    return list(offered.values())[:_OFFERED]


def lessons_for(task: str, run_folder: Path) -> str:
    texts = [f"- {lesson}"[:_OFFERED_LENGTH] for lesson in list_lessons(run_folder, task)]
    while len("\n".join(texts)) > _OFFERED_LENGTH:
        texts.pop()
    return "\n".join(texts)


def delete_lessons(run_folder: str | Path, runs: list[str] | None = None) -> int:
    """Delete the lessons of the runs so named, or all. The runs themselves stay."""
    paths = [folder / FILE for folder in run_folders(run_folder) if (folder / FILE).exists()]
    if runs is not None:
        names = {Path(run).name for run in runs}
        if missing := names - {path.parent.name for path in paths}:
            raise InputError(f"No run named {min(missing)} in {run_folder} has a lesson. Nothing was deleted.")
        paths = [path for path in paths if path.parent.name in names]
    try:
        for path in paths:
            path.unlink(missing_ok=True)
    except OSError as error:
        raise StorageError(f"Cannot delete {error.filename}: {error.strerror}") from None
    return len(paths)


def _read(folder: Path) -> Lesson | None:
    try:
        return Lesson.model_validate_json((folder / FILE).read_text("utf-8-sig")).model_copy(update={"folder": folder})
    except (OSError, UnicodeError, ValidationError):
        return None


def _learn(run: Run) -> Lesson | None:
    if run.outcome is None or run.outcome not in _TEACHING:
        return None
    tried = [pair for step in run.steps for pair in step.tried]
    private = _private(tried)

    def blanked(text: str, length: int = _PHRASE_LENGTH) -> str:
        return one_line(private.sub(_BLANK, unicodedata.normalize("NFC", text)))[:length]

    # What a guard or a person stopped says nothing about the program, and must not teach a way round them.
    deeds = [(a, e) for a, e in tried if isinstance(a, Deed) and e.guard in (None, "approved") and not e.unknown]
    worked = [(action, effect) for action, effect in deeds if not (effect.surprise or _dead_end(action, effect))]
    route = [blanked(_phrase(action, effect)) for action, effect in worked]
    dead_ends = [
        f"{phrase} {why}"
        for action, effect in deeds
        if (why := _dead_end(action, effect)) and (phrase := blanked(_phrase(action, effect))) not in route
    ]
    route = route if len(route) <= _ROUTE else [*route[: _ROUTE - 5], "(more steps)", *route[-4:]]
    advice = next((action.lesson for action, _ in reversed(tried) if isinstance(action, Done | Fail)), "")
    lesson = Lesson(
        task=blanked(run.task, _TASK_LENGTH),
        started=run.started,
        outcome=run.outcome,
        verified=run.verification == "verified",
        advice=blanked(advice, _ADVICE_LENGTH),
        route=route if run.outcome is Outcome.DONE else [],
        dead_ends=list(dict.fromkeys(dead_ends))[-_DEAD_ENDS:],
    )
    return lesson if lesson.advice or lesson.route or lesson.dead_ends else None


def _dead_end(action: Action, effect: Effect) -> str:
    if effect.surprise:
        by_place = not isinstance(getattr(action, "target", ""), str | None)  # a wrong mark teaches nothing
        return "" if by_place and not effect.target else "did not fit the screen"
    # Keys such as ctrl+c, and a click into a field, do their work unseen.
    pressed = isinstance(action, verbs.Click) and (effect.target or {}).get("role") not in (None, "field", "text")
    return "changed nothing" if pressed and not effect.changed else ""


def _phrase(action: Action, effect: Effect) -> str:
    """The action without its values, marks and points, none of which hold for another run."""
    place = _place(getattr(action, "target", None), effect.target or {})
    match action:
        case verbs.Type():
            return "type" + f" into {place}" * bool(place) + ", then Enter" * action.enter
        case verbs.Drag():
            return f"drag {place}".strip()
        case verbs.SelectText() | verbs.SetCells() | verbs.Code():
            return action.action
        case verbs.Click() | verbs.Hover() | verbs.Scroll():
            return describe(action, place or "the window")
        case verbs.Key() if len(action.keys) == 1:
            return "press a key"
    return describe(action)


def _place(target: object, element: Mapping[str, Any]) -> str:
    role = element.get("role", "")
    # What these show is the user's data, not their name.
    shown = "" if role in ("field", "dropdown", "cell") else element.get("content", "")
    name = target if isinstance(target, str) else element.get("label") or shown
    return f'"{name}"' if name else f"a {role}" * bool(role)


def _private(tried: list[tuple[Action, Effect]]) -> re.Pattern[str]:
    """Matches every value that went in or came out, each longer word of one, and long numbers and addresses."""
    values = [unicodedata.normalize("NFC", value) for action, effect in tried for value in _values(action, effect)]
    lines = {line.strip() for value in values for line in re.split(r"[\t\n]", value) if 0 < len(line.strip()) < 200}
    words = {word for value in values for word in re.findall(r"\w{4,}", value)}
    patterns = [
        # Within a word only where the script has no spaces: "Ann" is not in "Annual".
        rf"(?<![^\W\u2e80-\ud7ff]){re.escape(text)}(?![^\W\u2e80-\ud7ff])" if text < "\u2e80" else re.escape(text)
        for text in sorted(lines | words, key=len, reverse=True)
    ]
    return re.compile("|".join([_PRIVATE, *patterns]), re.IGNORECASE)


def _values(action: Action, effect: Effect) -> Iterator[str]:
    match action:
        case verbs.Type():
            yield action.text
        case verbs.SelectText():
            yield from (action.text, action.to or "")
        case verbs.SetCells():
            yield from map(str, (*action.cells.values(), *action.formulas.values()))
        case verbs.Read():
            yield effect.value or ""
        case verbs.AskUser():
            yield from re.findall(r'"(.+)"', effect.result)
