"""What came of a stroke, read from the screen with no model."""

import re
import unicodedata
from collections import Counter

from omnitool.desktop.changes import is_window_sized
from omnitool.errors import quoted
from omnitool.executor.labels import plain, skeleton
from omnitool.runs.step import Echo
from omnitool.screen import Box, Element, Screen

_LISTED = 6
_HIDDEN = re.compile(r"[•●∙·*.…°○oO0eE⚫-]+")
_VISIBLE_TAIL = 8
_OFTEN_MISSED = "_'\"`"
_UNSURE_GAP = f"[\\s{_OFTEN_MISSED}]*"
_LOOK_ALIKES = dict.fromkeys("iIl|", "[iIl|1]") | dict.fromkeys("oO", "[oO0]")
_TELLING_CASE = frozenset("abdefghnqrt")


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


def read_back(text: str, after: Screen, changed: list[Box], before: Screen | None = None) -> tuple[Echo, list[Element]]:
    """Whether typed text shows where the screen changed, and the elements that hold it or stand in its place."""
    if not changed:
        return "unseen", []
    touched = [element for element in _touched(after, changed) if element.text or element.value]
    earlier = [said for e in _touched(before, changed) for said in (e.text, e.value)] if before else None
    pieces = [piece for piece in re.split(r"[\t\n]", text) if _spelling(piece)]
    holders = [[e for e in touched if _holds(e.value or e.text, piece, earlier)] for piece in pieces]
    wrapped = " ".join(element.text for element in touched)
    if pieces and all(found or _holds(wrapped, piece, earlier) for piece, found in zip(pieces, holders, strict=True)):
        return "shown", list(dict.fromkeys(element for found in holders for element in found))
    if tails := [element for element in touched if _is_scrolled(element, text)]:
        return "partly", tails
    widest = max(changed, key=lambda box: box.width)
    there = [element for element in touched if element.box.overlaps(widest)]
    if not pieces or all(_is_hidden(element.text, text) for element in there):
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


def _spelling(text: str) -> str:
    """A pattern for the text as it may be read. Digits are exact, and so is the case of a letter whose shape tells."""
    return _UNSURE_GAP.join(filter(None, map(_letter, _unaccented(text))))


def _letter(char: str) -> str:
    if char.isspace() or char in _OFTEN_MISSED:
        return ""
    if char in _LOOK_ALIKES:
        return _LOOK_ALIKES[char]
    return re.escape(char) if char.lower() in _TELLING_CASE else f"(?i:{re.escape(char)})"


def _unaccented(text: str) -> str:
    letters = unicodedata.normalize("NFKD", plain(f"{text} x")[:-1])  # the x keeps a closing colon from being dropped
    return "".join(char for char in letters if not unicodedata.combining(char)).strip()


def _holds(said: str, piece: str, earlier: list[str] | None) -> bool:
    """As whole words and numbers, unless what clings to it was there before: "10" is not shown by "100"."""
    said = _unaccented(said)
    for match in re.finditer(f"(?=({_spelling(piece)}))", said):
        head = re.findall(r"(?:\d[.,]|[^\W_])*$", said[: match.start(1)][-40:])[0] * piece[0].isalnum()
        tail = re.findall(r"^(?:[.,]\d|[^\W_])*", said[match.end(1) :][:40])[0] * piece[-1].isalnum()
        if earlier is None or not head + tail or any(_was_there(head + tail, old, said) for old in earlier):
            return True
    return False


def _was_there(rest: str, old: str, said: str) -> bool:
    return skeleton(rest) in skeleton(old) and skeleton(old) != skeleton(said)


def _is_scrolled(element: Element, text: str) -> bool:
    """Whether it shows a part of the text and has no room for more. A field that has lost some of it has room."""
    part, whole = skeleton(element.text), skeleton(text)
    if len(part) < _VISIBLE_TAIL or part[1:-1] not in whole or len(part) >= len(whole):
        return False
    if element.role == "field" and element.words:
        return element.box.right - element.words[-1].box.right < 2 * element.box.height
    return part in whole


def _is_hidden(shown: str, typed: str) -> bool:
    """Dots are read as all sorts of round things, but "00" for a typed "000" is a fault."""
    marks = shown.replace(" ", "")
    return not marks or bool(_HIDDEN.fullmatch(marks) and not (marks.isalnum() and set(marks) <= set(typed)))


def _touched(screen: Screen, changed: list[Box]) -> list[Element]:
    return [element for element in screen.elements if any(map(element.box.overlaps, changed))]


def _listed(texts: list[str]) -> str:
    shown = (quoted(text if len(text) <= 60 else text[:60] + "…") for text in texts[:_LISTED])
    return ", ".join(shown) + f" and {len(texts) - _LISTED} more" * (len(texts) > _LISTED)
