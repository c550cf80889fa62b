"""Strokes as pyautogui source.

Runners put it after a semicolon, rewrite it with patterns, and search it for words such as "done". So each piece is
one line of ASCII, and text stands only in literals in which such things are escaped.
"""

import re
from functools import cache
from importlib.resources import files

from omnitool.actions import Click, Drag, Hold, Hover, Input, Key, Scroll, Type
from omnitool.keys import parse_chord
from omnitool.screen import Point

WAIT, DONE, FAIL = "WAIT", "DONE", "FAIL"
_PIECE = 200  # characters; runners give a command little time, and Windows gives it little room
_IMPORTS = "import pyautogui, sys, time"
_NOTCH = "(120 if sys.platform == 'win32' else 1)"
_NAMES = {"escape": "esc", "menu": "apps", "altgr": "altright", " ": "space"}
_AWKWARD = re.compile(r"[^ -~]|['\"\\<]|d(?=one)|f(?=ail)|w(?=ait)|n(?=ext)|p(?=yautogui)", re.IGNORECASE)
_PLAIN = re.compile(r"[\t -;=-~]*")  # pyautogui drops what is not ASCII, and on X11 types ">" for "<"


def literal(text: str) -> str:
    def escape(match: re.Match[str]) -> str:
        code = ord(match[0])
        return f"\\x{code:02x}" if code < 0x100 else f"\\U{code:08x}"

    return f"'{_AWKWARD.sub(escape, text)}'"


def source(stroke: Input, point: Point | None = None, drop: Point | None = None) -> list[str]:
    """Typed text holds no newline."""
    at = "" if point is None else f"{point[0]:d}, {point[1]:d}"
    lines = [f"pyautogui.moveTo({at})"] * bool(at)
    rest: list[str] = []
    match stroke:
        case Click():
            lines = _holding(stroke.hold, [f"pyautogui.click({at}, clicks={stroke.count}, button='{stroke.button}')"])
        case Hover():
            pass
        case Drag():
            assert drop
            moves = ["pyautogui.mouseDown()", f"pyautogui.moveTo({drop[0]:d}, {drop[1]:d}, duration=0.5)"]
            lines += _holding(stroke.hold, [*moves, "pyautogui.mouseUp()"])
        case Scroll():
            lines += _holding(stroke.hold, [_scroll(stroke)])
        case Key():
            lines = [
                f"[{_press(stroke.keys)} for _ in range({stroke.count})]" if stroke.count > 1 else _press(stroke.keys)
            ]
        case Hold():
            lines = _holding(stroke.keys, [*map(_press, stroke.press), f"time.sleep({stroke.seconds:g})"])
        case Type():
            lines = [f"pyautogui.click({at})"] * bool(at) + [_press("ctrl+a")] * stroke.overwrite
            pieces = [_type(stroke.text[start : start + _PIECE]) for start in range(0, len(stroke.text), _PIECE)]
            lines, rest = lines + (pieces[:1] or [_press("backspace")] * stroke.overwrite), pieces[1:]
    return ["; ".join([_IMPORTS, *statements]) for statements in (lines, *([piece] for piece in rest))]


def pause(seconds: float) -> list[str]:
    return [f"{_IMPORTS}; time.sleep({min(seconds - past, 30):g})" for past in range(0, int(seconds) + 1, 30)]


def _scroll(stroke: Scroll) -> str:
    notches = stroke.amount * (1 if stroke.direction in ("up", "right") else -1)
    if stroke.direction in ("up", "down"):
        return f"pyautogui.scroll({notches} * {_NOTCH})"
    # On Windows, pyautogui's hscroll turns the vertical wheel.
    windows = f"__import__('ctypes').windll.user32.mouse_event(0x1000, 0, 0, {notches * 120}, 0)"
    return f"{windows} if sys.platform == 'win32' else pyautogui.hscroll({notches})"


def _type(text: str) -> str:
    if _PLAIN.fullmatch(text):
        return f"pyautogui.write({literal(text)}, interval=0.01)"
    return f"exec({_typist()}, dict(text={literal(text)}))"


@cache
def _typist() -> str:
    """A fixed program that types `text` on X11 or Windows, with no clipboard and nothing installed."""
    program = files("omnitool.osworld").joinpath("typist.txt").read_text("ascii")
    return literal(re.sub(r" *# .*\n", "", program))


def _keys(keys: str) -> list[str]:
    names = (name for key in parse_chord(keys) for name in (("shift", ",") if key == "<" else (_NAMES.get(key, key),)))
    return list(map(literal, dict.fromkeys(names)))


def _press(keys: str) -> str:
    names = _keys(keys)
    return f"pyautogui.{'hotkey' if len(names) > 1 else 'press'}({', '.join(names)})"


def _holding(keys: str | None, lines: list[str]) -> list[str]:
    names = _keys(keys) if keys else []
    downs, ups = ([f"pyautogui.key{way}({name})" for name in names] for way in ("Down", "Up"))
    return [*downs, *lines, *reversed(ups)]
