"""How long to watch the screen after a stroke, and which strokes still await their answer."""

from dataclasses import dataclass
from time import monotonic

from omnitool.actions import Action, Click, Done, Drag, Expect, Hold, Hover, Input, Key, Scroll, Type, Wait
from omnitool.desktop.changes import is_window_sized
from omnitool.desktop.view import PATIENCE_S
from omnitool.keys import MODIFIERS, parse_chord
from omnitool.screen import Box, Element, Point
from omnitool.settings import tuned

LINGER_S = 1.0
"""The further watch after a button has only sunk or greyed."""
_SAME_PLACE = 16
_CARET_KEYS = {"left", "right", "up", "down", "home", "end", "tab", "capslock", "numlock", *MODIFIERS}


def glance() -> float:
    """The watch for an action that often shows nothing, and the quiet needed before typing blind."""
    return tuned.value("glance_s")


def patience(stroke: Input, following: Action | None, over_text: bool) -> float:
    """How long to watch a screen that shows no reaction."""
    shows_little = (
        isinstance(stroke, Hover | Scroll | Hold)
        or (isinstance(stroke, Click) and stroke.button == "left" and over_text)
        or (isinstance(stroke, Key) and not may_open_window(stroke))
        or (isinstance(stroke, Type) and not stroke.text.strip())
    )
    return glance() if shows_little or _waits(following) else PATIENCE_S


def lingers(stroke: Input, element: Element | None, following: Action | None, new_text: list[str]) -> bool:
    """Whether to keep watching for a window, after a stroke that has changed something less."""
    if isinstance(stroke, Key) and parse_chord(stroke.keys) == ("enter",):
        return isinstance(following, Done) or not (new_text or _waits(following))
    pressed = isinstance(stroke, Click) and element is not None and element.role in ("button", "icon")
    return pressed and not new_text and (is_blind(following) or isinstance(following, Done))


def promises_dialog(element: Element | None) -> bool:
    return bool(element and element.role == "menu item" and element.text.endswith(("..", "…")))


def _waits(action: Action | None) -> bool:
    """These wait for what they need, so a calculator's key that shows nothing does not hold up the next."""
    return isinstance(action, Expect | Wait) or isinstance(getattr(action, "target", None), str | int)


def quiet(stroke: Input, following: Action | None) -> float:
    """How long the screen has to be still before the next stroke."""
    if (is_blind(following) or isinstance(following, Done)) and may_open_window(stroke):
        return glance()  # a menu closes at once and its dialog opens later; keys sent in between would go astray
    # A dialog enables its default button a moment after the last key, and ignores Enter until then.
    return tuned.value("validation_s" if isinstance(stroke, Type) and isinstance(following, Key | Click) else "quiet_s")


def is_blind(action: Action | None) -> bool:
    """Whether the action goes to whichever window has the focus."""
    return isinstance(action, Key | Hold) or (isinstance(action, Type) and action.target is None)


def only_selects(stroke: Input | None) -> bool:
    """Whether, within text, it does no more than place the caret or select."""
    if isinstance(stroke, Key):
        return not may_open_window(stroke)
    return isinstance(stroke, Drag) or (isinstance(stroke, Click) and stroke.button == "left")


def may_open_window(stroke: Input) -> bool:
    if isinstance(stroke, Key):
        chord = parse_chord(stroke.keys)
        switches_window = "alt" in chord or "win" in chord
        return switches_window or not (chord[-1] in _CARET_KEYS or chord in (("ctrl", "c"), ("ctrl", "a")))
    return isinstance(stroke, Click)


@dataclass(frozen=True)
class _Question:
    what: Point | str
    until: float


class OpenQuestions:
    """Clicks and keys that have had no answer so far, though a window may be on its way."""

    def __init__(self) -> None:
        self._open: list[_Question] = []

    def clear(self) -> None:
        self._open.clear()

    def note(self, stroke: Input, point: Point | None, sent: float, changed: list[Box]) -> None:
        if any(map(is_window_sized, changed)):
            self.clear()
        # A control that changes under the pointer may only be showing that it has the focus.
        elif (what := _asked(stroke, point)) and (not changed or any(_near(box, point) for box in changed)):
            self._open.append(_Question(what, sent + PATIENCE_S))

    def due(self, stroke: Input, point: Point | None) -> float | None:
        """Until when the answer may still come, if this stroke repeats one of them."""
        self._open = [question for question in self._open if question.until > monotonic()]
        what = _asked(stroke, point)
        return max((question.until for question in self._open if what and _same(question.what, what)), default=None)


def _asked(stroke: Input, point: Point | None) -> Point | str | None:
    if isinstance(stroke, Click):
        return point
    return stroke.keys.lower() if isinstance(stroke, Key) and may_open_window(stroke) else None


def _same(one: Point | str, other: Point | str) -> bool:
    return one == other if isinstance(one, str) or isinstance(other, str) else _near(Box(*one, *one), other)


def _near(box: Box, point: Point | None) -> bool:
    return bool(point and box.grown(_SAME_PLACE).holds(point))
