"""The front window's controls: through UI Automation, or from its child windows where that is missing."""

import ctypes
import re
from collections.abc import Iterator
from contextlib import suppress
from ctypes import byref, c_int32, c_size_t, c_void_p, wintypes
from itertools import islice

from .common import MAX_NODES, MAX_TEXT, Node, node
from .uia import Automation
from .win32 import front, text_of, user32, visible_windows

_ROOT, _STYLE = 2, -16
_GET_TEXT, _GET_CHECK, _GET_PASSWORD_CHARACTER, _PASSWORD_STYLE = 0x0D, 0xF0, 0xD2, 0x20
_CLASSES = {"button": "button", "edit": "field", "combobox": "dropdown", "static": "text"}
_BUTTON_STYLES = {2: "checkbox", 3: "checkbox", 5: "checkbox", 6: "checkbox", 4: "radio", 9: "radio", 7: None}


class Reader:
    def __init__(self) -> None:
        self._automation: Automation | None = None
        with suppress(OSError):
            self._automation = Automation()

    def read(self) -> list[Node]:
        if not (window := front()):
            return []
        nodes: list[Node] = []
        if self._automation:
            with suppress(OSError):
                nodes = self._automation.controls(window)
        nodes = nodes or list(islice(_classic_controls(window), MAX_NODES))
        return [found for found in nodes if _window_at(*found["box"]) == window.value]


def _window_at(left: int, top: int, right: int, bottom: int) -> int | None:
    centre = wintypes.POINT((left + right) // 2, (top + bottom) // 2)
    return c_void_p(user32.GetAncestor(c_void_p(user32.WindowFromPoint(centre)), _ROOT)).value


def _classic_controls(window: c_void_p) -> Iterator[Node]:
    caption = ""
    for control in visible_windows(window):
        role, style = (
            _CLASSES.get(text_of(user32.GetClassNameW, control).lower()),
            user32.GetWindowLongW(control, _STYLE),
        )
        role = _BUTTON_STYLES.get(style & 0xF, role) if role == "button" else role
        if not role:
            continue
        secret = role == "field" and (style & _PASSWORD_STYLE or _ask(control, _GET_PASSWORD_CHARACTER))
        text, edges = ctypes.create_unicode_buffer(MAX_TEXT + 1), (c_int32 * 4)()
        if not secret:
            _ask(control, _GET_TEXT, len(text), text)
        user32.GetWindowRect(control, byref(edges))
        # By Windows' convention, a field's caption is the text that comes before it.
        name, value = (
            (caption, text.value) if role in ("field", "dropdown") else (re.sub("&(.)", r"\1", text.value), "")
        )
        caption = name if role == "text" else ""
        checked = role in ("checkbox", "radio") and _ask(control, _GET_CHECK) == 1
        left, top, right, bottom = edges
        yield node(
            role, (left, top, right, bottom), name, value, checked=checked, disabled=not user32.IsWindowEnabled(control)
        )


def _ask(control: c_void_p, message: int, size: int = 0, buffer: object = None) -> int:
    return int(user32.SendMessageW(control, message, c_size_t(size), buffer))
