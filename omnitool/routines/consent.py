"""A person approves a routine's risky steps once for a batch. That covers those steps, for those reasons only."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import numpy as np

from omnitool.actions import AskUser, Code, Hold, Input, Key, Open
from omnitool.errors import NeedsPerson, Surprise
from omnitool.executor import risk
from omnitool.executor.guard import MAY_HAPPEN_TWICE
from omnitool.executor.person import Approval, Control, Person
from omnitool.routines.comparing import says
from omnitool.routines.moves import Move, moves_of
from omnitool.routines.routine import Routine
from omnitool.routines.template import fill
from omnitool.screen import Box, Element, Pixels, Screen

_BLANK: Pixels = np.full((200, 400, 3), 255, np.uint8)
_CONTROL = Box(100, 80, 300, 116)


def all_moves(routine: Routine) -> list[Move]:
    popups = [moves_of(popup.steps, f"pop-up {number}, step") for number, popup in enumerate(routine.popups, 1)]
    return [*moves_of(routine.steps), *moves_of(routine.recover, "recovery step"), *(m for ms in popups for m in ms)]


def risky_moves(routine: Routine, rules: risk.Rules) -> dict[Move, risk.Risk]:
    """As far as the routine itself tells. What only the screen shows is asked about when it first comes up."""
    found = {move: _risk(routine, move, rules) for move in all_moves(routine)}
    return {move: judged for move, judged in found.items() if judged.tier is not risk.Tier.ORDINARY}


def _risk(routine: Routine, move: Move, rules: risk.Rules) -> risk.Risk:
    blanks: Mapping[str, str] = dict.fromkeys([*routine.params, *routine.reads], "")
    action, anchor = move.step.filled(blanks), routine.anchor(move.step)
    judged = risk.Risk()
    if isinstance(action, Input | Open | Code):
        label = fill(anchor.label, blanks) if anchor else getattr(action, "target", None)
        role = anchor.role if anchor and anchor.role else "field" if action.action == "type" else "button"
        elements: tuple[Element, ...] = ()
        if isinstance(label, str) and not isinstance(action, Key | Hold):
            is_picture = role in ("icon", "checkbox", "radio", "toggle", "field", "dropdown")
            elements = (Element(role, _CONTROL, name=label) if is_picture else Element(role, _CONTROL, label),)
        point = _CONTROL.centre if elements else None
        judged = risk.judge(risk.Move(action, Screen(_BLANK, elements, _BLANK), point), rules)
    learned = move.step.risky
    if judged.tier is risk.Tier.ORDINARY and learned and not any(says(learned, word) for word in rules.allow):
        return risk.Risk(risk.Tier.CONFIRM, learned)
    return judged


@dataclass
class Consent:
    """Plain data, so that it can be handed to a player elsewhere."""

    reasons: dict[str, set[str]] = field(default_factory=dict)
    """What has been approved, by the step's place."""

    def add(self, place: str, reason: str) -> None:
        self.reasons.setdefault(place, set()).update(_parts(reason))

    @contextmanager
    def covering(self, move: Move, control: Control) -> Iterator[None]:
        """Only while the routine's own move is being sent, so that nothing else can pass as approved."""
        control.person = stand_in = _StandIn(self, move, control.person)
        try:
            yield
        finally:
            if control.person is stand_in:  # otherwise the person has left
                control.person = stand_in.person


async def ask_consent(routine: Routine, rules: risk.Rules, control: Control, rows: int) -> Consent:
    """Raises NeedsPerson if there are risky steps and nobody to ask, and Surprise if they are refused."""
    consent, risky = Consent(), risky_moves(routine, rules)
    for move, judged in risky.items():
        if judged.tier is risk.Tier.FORBIDDEN:
            raise Surprise(f"Nothing was played, since {move} is forbidden: {judged.reason}.")
    if not risky:
        return consent
    steps, reasons = "; ".join(map(str, risky)), "; ".join(dict.fromkeys(judged.reason for judged in risky.values()))
    if not control.person:
        raise NeedsPerson(
            f"Nothing was played, since a person has to approve {steps}: {reasons}. "
            "Run it in a terminal, or name the word with --allow."
        )
    times = "once" if rows == 1 else f"for each of {rows:,} rows"
    if not await control.approve(Approval(f"{times}: {steps}", reasons, _BLANK)):
        raise Surprise("Nothing was played: the risky steps were not approved.")
    for move, judged in risky.items():
        consent.add(move.place, judged.reason)
        # The user's own word may stand in the step's dialog. That is no new harm, and this was its confirmation.
        for word in rules.confirm:
            consent.add(move.place, risk.confirmation_of(word))
    return consent


@dataclass(frozen=True)
class _StandIn:
    consent: Consent
    move: Move
    person: Person | None

    async def approve(self, approval: Approval) -> bool:
        if _parts(approval.reason) <= self.consent.reasons.get(self.move.place, set()):
            return True
        person = Control(self.person)
        if MAY_HAPPEN_TWICE in approval.reason:  # never approved for all rows
            return await person.approve(approval)
        asked = replace(approval, action=f"{self.move.place}, in this row and the rest: {approval.action}")
        if approved := await person.approve(asked):
            self.consent.add(self.move.place, approval.reason)
        return approved

    async def answer(self, question: AskUser) -> str:
        return await Control(self.person).answer(question)


def _parts(reason: str) -> set[str]:
    """From the quoted word on, since how the judge came by that word depends on the screen."""
    return {part[max(part.find('"'), 0) :] for part in reason.split("; ")}
