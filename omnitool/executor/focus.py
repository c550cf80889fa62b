"""Where keys go, as far as the strokes so far tell."""

from dataclasses import dataclass, replace

from omnitool.actions import Hold, Hover, Input, Key, Scroll, Type
from omnitool.keys import parse_chord
from omnitool.screen import Point

_STAYS_IN_FIELD = {"backspace", "delete", "left", "right", "home", "end", "a", "c", "v", "x", "z"}
_ARROWS = {"left", "right", "up", "down"}
_STAYS_IN_TEXT = {*_STAYS_IN_FIELD, *_ARROWS, "enter", "pageup", "pagedown", " "}


@dataclass(frozen=True)
class Focus:
    point: Point | None = None
    """The last click, if nothing has moved the focus since."""
    typed: str = ""
    in_text: bool = False
    """Whether the last click was into text, and the keys since have kept to it."""
    steered: bool = False
    """Whether a key may have moved the focus off a dialog's default button."""

    def after(self, stroke: Input, point: Point | None, over_text: bool) -> "Focus":
        focus = Focus(point, in_text=over_text) if point and not isinstance(stroke, Hover | Scroll) else self
        if isinstance(stroke, Type):
            focus = replace(focus, typed=("" if stroke.overwrite else focus.typed) + stroke.text)
            return Focus(typed=focus.typed, steered=True) if "\t" in stroke.text else focus
        if isinstance(stroke, Hold):
            return Focus(steered=True)
        if not isinstance(stroke, Key):
            return focus
        *held, key = parse_chord(stroke.keys)
        steered, is_plain = focus.steered or key in (*_ARROWS, "tab"), not {"alt", "win"} & set(held)
        if is_plain and key in _STAYS_IN_FIELD:
            return replace(focus, steered=steered)
        return Focus(in_text=focus.in_text and is_plain and key in _STAYS_IN_TEXT, steered=steered)

    def having_shown(self, text: str) -> "Focus":
        """Text that shows after a tab proves that the tab has not led to a button."""
        return replace(self, in_text=True, steered=False) if text.rpartition("\t")[2].strip() else self

    def in_new_window(self, stroke: Input | None) -> "Focus":
        """A list of completions does not take typed text away."""
        return Focus(typed=self.typed if isinstance(stroke, Type) else "")
