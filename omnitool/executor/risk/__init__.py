"""How much harm an action could do, judged from the screen with no model."""

from omnitool.actions import Click, Code, Drag, Hold, Key, Open, Type
from omnitool.executor.risk import keyboard, pointer, programs
from omnitool.executor.risk.move import Hazard, Move, Risk, Rules, Tier, Trigger
from omnitool.executor.risk.spelling import fold, says
from omnitool.executor.risk.vocabulary import forms_of

__all__ = ["Move", "Risk", "Rules", "Tier", "confirmation_of", "judge"]
_MOST_REASONS = 3


def judge(move: Move, rules: Rules) -> Risk:
    """Forbid beats confirm beats allow. A reason quotes the word that it rests on, and nothing else from the screen."""
    triggers = _triggers(move)
    if word := _first_involved(rules.forbid, triggers):
        return Risk(Tier.FORBIDDEN, f'it involves "{word}"')
    if word := _first_involved(rules.confirm, triggers):
        return Risk(Tier.CONFIRM, confirmation_of(word))
    reasons: dict[str, str] = {}
    for trigger in triggers:
        for hazard in trigger.hazards:
            if not any(_lifts(word, hazard) for word in rules.allow):
                reasons.setdefault(hazard.word, f'{trigger.subject} "{hazard.word}", which {hazard.harm}')
    told = [*reasons.values()][:_MOST_REASONS] + ["and more"] * (len(reasons) > _MOST_REASONS)
    return Risk(Tier.CONFIRM, "; ".join(told)) if told else Risk()


def confirmation_of(word: str) -> str:
    """The reason given for one of the user's own words."""
    return f'it involves "{word}", which the user wants to confirm'


def _triggers(move: Move) -> list[Trigger]:
    match move.action:
        case Click(button="left") if move.point:
            return pointer.click(move, move.point)
        case Click() if move.point:
            return pointer.touch(move, move.point)
        case Drag() if move.point and move.drop:
            return pointer.drag(move, move.point, move.drop)
        case Type() if move.point:
            return pointer.click(move, move.point, for_typing=True)
        case Type(text=text):
            return keyboard.typing(move, text)
        case Key() | Hold() as keys:
            return keyboard.pressing(move, keys)
        case Open(name=name):
            return programs.opening(name)
        case Code() as code:
            return programs.running(code)
    return []


def _first_involved(words: tuple[str, ...], triggers: list[Trigger]) -> str | None:
    texts = [text for trigger in triggers for text in (*trigger.texts, *(hazard.word for hazard in trigger.hazards))]
    return next((word for word in words if any(says(text, word) for text in texts)), None)


def _lifts(allowed: str, hazard: Hazard) -> bool:
    forms = forms_of(hazard.word)
    return fold(allowed) in forms or (says(hazard.text, allowed) and any(says(allowed, form) for form in forms))
