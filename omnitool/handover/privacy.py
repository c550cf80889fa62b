"""Decides whether what a person typed may be recorded: only if the screen shows it, and not as a password."""

import re
from dataclasses import dataclass

from rapidfuzz import fuzz

from omnitool.executor.labels import caption_of, skeleton
from omnitool.executor.masking import FUZZY_FROM, MISREAD_SCORE
from omnitool.executor.secrets import PASSWORD_CAPTION
from omnitool.screen import Box, Element, Screen

_DOTS = re.compile(r"[•●∙·*.…°○oO0eE⚫\s|-]*")
"""How a row of bullets gets read."""
_CREDENTIAL = re.compile(r"secret|token|api.?key|\bpw\b|passwd|\botp\b|\bcv[vc]\b|security code|verification code")
_TAIL = 8


@dataclass(frozen=True)
class Typed:
    shown: bool
    password: bool
    """Whether the place looks like one for a password, and the text is not merely unread."""
    place: Element | None


def judge_typing(text: str, before: Screen, after: Screen, changed: list[Box], focus: Element | None) -> Typed:
    """`focus` is what was clicked just before, if anything."""
    earlier, touched = ([e for e in s.elements if any(map(e.box.overlaps, changed))] for s in (before, after))
    # Read from the screen before: typing a text that mentions a password does not make it one.
    captions = [caption_of(e, before) if e.role == "field" else e.text for e in earlier]
    captions += [element.text for element in earlier if element.role == "field"]
    captions += [beside.text for element in touched for beside in _left_of(element, before)]
    if focus and focus.role == "field":
        captions.append(caption_of(focus, before))
    named = any(
        pattern.search(caption.casefold()) for caption in captions for pattern in (PASSWORD_CAPTION, _CREDENTIAL)
    )
    # The field that has just lost the focus has changed too, but reads as it did.
    same = {element.text for element in earlier} & {element.text for element in touched} - {""}
    earlier, touched = ([element for element in there if element.text not in same] for there in (earlier, touched))
    fields = [element for element in touched if element.role in ("field", "dropdown")]
    old, new = (skeleton("".join(e.text for e in there if not _DOTS.fullmatch(e.text))) for there in (earlier, touched))
    shown = all(_shows(piece, old, new) for piece in map(skeleton, re.split(r"[\t\n]", text)) if piece)
    hidden = not shown and bool(fields) and all(_DOTS.fullmatch(element.text) for element in fields)
    return Typed(shown and not named, named or hidden, next(iter(fields), None))


def _shows(piece: str, old: str, new: str) -> bool:
    if piece in new:
        return new != old
    if len(piece) < FUZZY_FROM or len(new) < min(_TAIL, len(piece) - 1):
        return False
    # Misread, or too long for its field.
    return fuzz.partial_ratio(piece, new) >= MISREAD_SCORE > fuzz.partial_ratio(piece, old)


def _left_of(element: Element, screen: Screen) -> list[Element]:
    row = (e for e in screen.elements if e.text and e.box.shares_row(element.box) and e.box.right <= element.box.left)
    return sorted(row, key=lambda e: -e.box.right)[:1]
