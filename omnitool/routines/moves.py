"""A routine's steps as the player takes them, and which of them may make a row's work permanent."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from omnitool.actions import Action, Click, Code, Drag, Hold, Key, SetCells, Type, describe
from omnitool.executor.labels import plain
from omnitool.keys import parse_chord
from omnitool.routines.routine import Routine, RoutineStep
from omnitool.screen import CHOICE_ROLES, VALUE_ROLES, Role

_COMMITS = re.compile(
    r"\b(save|submit|post|book|add|create|send|apply|confirm|finish|pay|order|delete|remove|update|insert|store|commit"
    r"|approve|print|speichern|sichern|buchen|senden|anlegen|übernehmen|löschen|enregistrer|valider|guardar)\b|保存|提交|登録"
)
_LEADS_ON = re.compile(
    r"\W*(next|back|previous|search|find|browse|look ?up|clear|reset|cancel|weiter|zurück|suchen|abbrechen)\W*"
)
_STAYS = {"tab", "left", "right", "up", "down", "home", "end", "pageup", "pagedown", "backspace", "delete", "insert"}
_EDITS = {"a", "c", "v", "x", "z"}
_KEYS = {"\n": "enter", "\t": "tab"}


@dataclass(frozen=True, eq=False)
class Move:
    """A step, or a piece of one: each Enter and Tab in a typed text is a move of its own."""

    place: str
    index: int
    """Of its step."""
    step: RoutineStep

    def __str__(self) -> str:
        return f"{self.place} ({describe(self.step.do)})"


def moves_of(steps: Sequence[RoutineStep], place: str = "step") -> list[Move]:
    return [Move(f"{place} {index + 1}", index, part) for index, step in enumerate(steps) for part in _parts(step)]


def _parts(step: RoutineStep) -> list[RoutineStep]:
    if not isinstance(whole := step.do, Type) or not re.search("[\n\t]", text := whole.text + "\n" * whole.enter):
        return [step]
    first, *rest = re.split("([\n\t])", text)
    actions: list[Action] = [Key(keys=_KEYS[part]) if part in _KEYS else Type(text=part) for part in rest if part]
    if first or whole.target is not None or whole.overwrite:
        actions.insert(0, whole.model_copy(update={"text": first, "enter": False}))
    commits_at = next((at for at, action in enumerate(actions) if action == Key(keys="enter")), len(actions) - 1)
    parts = []
    for at, action in enumerate(actions):
        ending = {} if at == len(actions) - 1 else {"then": (), "clears": False}
        commit = False if step.commit and at < commits_at else step.commit
        parts.append(step.model_copy(update={"do": action, "commit": commit, **ending}))
    return parts


def names_commit(label: object) -> bool:
    return isinstance(label, str) and bool(_COMMITS.search(label.casefold()))


def leaves_form(action: Action, role: Role | None) -> bool:
    """Whether it does more than fill something in, so that what has been typed is read back before it."""
    match action:
        case Click():
            return role not in (*VALUE_ROLES, *CHOICE_ROLES)
        case Key():
            *held, key = parse_chord(action.keys)
            edits = held == ["ctrl"] and key in _EDITS
            return not (edits or key in _STAYS or (len(key) == 1 and key != " " and held in ([], ["shift"])))
    return isinstance(action, Drag | Hold | SetCells | Code)


class Commits:
    """Where a routine does not say `commit: true`, whatever might commit counts as a commit."""

    def __init__(self, routine: Routine, moves: Sequence[Move]) -> None:
        self._stated = any(move.step.commit for move in moves)
        typing = (at for at, move in enumerate(moves) if isinstance(move.step.do, Type))
        first_typing = next(typing, -1)
        self._after_typing = set(moves[first_typing + 1 :])
        anchors = {move: routine.anchor(move.step) for move in moves}
        self._roles = {move: anchor.role for move, anchor in anchors.items() if anchor}
        self._last_resort: Move | None = None
        likely = [move for move in moves if self.includes(move, None, False)]
        deeds = [move for move in moves if isinstance(move.step.do, Type | Click | Key)]
        # With no button or key to commit, as in a form that saves as one types, the last thing sent is the commit.
        self._last_resort = deeds[-1] if deeds and not likely and deeds[-1].step.commit is None else None
        self.likely = likely or list(filter(None, [self._last_resort]))
        """As far as can be told before the screen is seen."""

    def includes(self, move: Move, role: Role | None, in_list: bool) -> bool:
        """`role` is what its target has turned out to be. `in_list`: the move before opened a drop-down list."""
        action, role = move.step.do, self._roles.get(move, role)
        if move.step.commit is not None or self._stated:
            return bool(move.step.commit)
        if move is self._last_resort:
            return True
        if in_list or not leaves_form(action, role):
            return False
        label = getattr(action, "target", None)
        if names_commit(label) or isinstance(action, SetCells | Code):
            return True
        return move in self._after_typing and not (isinstance(label, str) and _LEADS_ON.fullmatch(plain(label).lower()))
