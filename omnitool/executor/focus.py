"""Where keys go, as far as the strokes so far tell."""

from dataclasses import dataclass, replace

from omnitool.actions import Hover, Input, Key, Scroll, Type
from omnitool.executor.patience import is_blind
from omnitool.keys import parse_chord
from omnitool.screen import Point

_STAYS_IN_FIELD = {"backspace", "delete", "left", "right", "home", "end", "a", "c", "v", "x", "z"}


@dataclass(frozen=True)
class Focus:
    point: Point | None = None
    """The last click, if nothing has moved the focus since."""
    typed: str = ""

    def after(self, stroke: Input, point: Point | None, window_changed: bool) -> "Focus":
        focus = Focus(point) if point and not isinstance(stroke, Hover | Scroll) else self
        if isinstance(stroke, Type):  # a list of completions does not take the text away
            typed = ("" if stroke.overwrite else focus.typed) + stroke.text
            return replace(focus, typed=typed, point=None if "\t" in stroke.text or window_changed else focus.point)
        return Focus() if window_changed or (is_blind(stroke) and not _stays_in_field(stroke)) else focus


def _stays_in_field(stroke: Input) -> bool:
    if not isinstance(stroke, Key):
        return False
    chord = parse_chord(stroke.keys)
    return chord[-1] in _STAYS_IN_FIELD and not {"alt", "win"} & set(chord)
