"""What came of a stroke, read from the screen with no model."""

import json
import re
from collections import Counter

from omnitool.desktop.changes import is_window_sized
from omnitool.executor.labels import skeleton
from omnitool.runs.step import Echo
from omnitool.screen import Box, Element, Screen

_LISTED = 6
_HIDDEN = re.compile(r"[•●∙·*.…°○oO0eE⚫-]+")
_VISIBLE_TAIL = 8


def largest(changed: list[Box]) -> list[Box]:
    return sorted(changed, key=lambda box: -box.area)[:8]


def where(changed: list[Box]) -> str:
    if not changed:
        return "no visible change"
    boxes = largest(changed)[:3]
    if is_window_sized(boxes[0]):
        return f"a large area changed at {list(boxes[0])}"
    return f"small changes at {', '.join(str(list(box)) for box in boxes)}"


def new_texts(before: Screen, after: Screen, changed: list[Box]) -> list[str]:
    """Texts in the changed places that were not there before."""
    old, new = (Counter(e.text for e in _touched(screen, changed) if e.text) for screen in (before, after))
    return list(new - old)


def in_words(before: Screen, after: Screen, changed: list[Box]) -> str:
    parts = [where(changed)]
    if appeared := new_texts(before, after, changed):
        parts.append(f"new: {_listed(appeared)}")
    if gone := new_texts(after, before, changed):
        parts.append(f"gone: {_listed(gone)}")
    switched = [
        f"now {new}" if new.states else f"{new} is no longer {', '.join(old.states)}"
        for new in _touched(after, changed)
        for old in _touched(before, [new.box])
        if (old.role, old.content) == (new.role, new.content) and old.states != new.states
    ]
    return "; ".join(parts + switched[:3])


def read_back(text: str, after: Screen, changed: list[Box]) -> tuple[Echo, list[Element]]:
    """Whether typed text shows where the screen changed, and the elements that hold it or stand in its place."""
    if not changed:
        return "unseen", []
    touched = [element for element in _touched(after, changed) if element.text or element.value]
    pieces = [piece for piece in map(skeleton, re.split(r"[\t\n]", text)) if piece]
    holders = [e for e in touched if any(piece in skeleton(said) for piece in pieces for said in (e.text, e.value))]
    together = skeleton("".join(element.text + element.value * (element.value != element.text) for element in touched))
    if all(piece in together for piece in pieces):
        return "shown", holders
    if tails := [e for e in touched if len(part := skeleton(e.text)) >= _VISIBLE_TAIL and part in skeleton(text)]:
        return "partly", tails
    widest = max(changed, key=lambda box: box.width)
    there = [element for element in touched if element.box.overlaps(widest)]
    if all(_HIDDEN.fullmatch(element.text.replace(" ", "") or "*") for element in there):
        return "unreadable", []
    return "differs", there


def echo_in_words(echo: Echo, holders: list[Element]) -> str:
    return {
        "shown": f"it now reads {_listed([e.value or e.text for e in holders[:2]])}" if holders else "the text shows",
        "partly": "part of the text is in view",
        "differs": f"CHECK: the place reads {_listed([e.value or e.text for e in holders[:2]])}",
        "unreadable": "something was entered, but it is hidden or cannot be read",
        "unseen": "no visible change",
    }[echo]


def _touched(screen: Screen, changed: list[Box]) -> list[Element]:
    return [element for element in screen.elements if any(map(element.box.overlaps, changed))]


def _listed(texts: list[str]) -> str:
    quoted = (json.dumps(text if len(text) <= 60 else text[:60] + "…", ensure_ascii=False) for text in texts[:_LISTED])
    return ", ".join(quoted) + f" and {len(texts) - _LISTED} more" * (len(texts) > _LISTED)
