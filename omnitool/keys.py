"""Key names and chords, and their X11 keysyms."""

import re

MODIFIERS = {"shift": 0xFFE1, "ctrl": 0xFFE3, "alt": 0xFFE9, "win": 0xFFEB, "altgr": 0xFE03}
NAMED_KEYS = {
    **MODIFIERS,
    "backspace": 0xFF08,
    "tab": 0xFF09,
    "enter": 0xFF0D,
    "pause": 0xFF13,
    "scrolllock": 0xFF14,
    "escape": 0xFF1B,
    "home": 0xFF50,
    "left": 0xFF51,
    "up": 0xFF52,
    "right": 0xFF53,
    "down": 0xFF54,
    "pageup": 0xFF55,
    "pagedown": 0xFF56,
    "end": 0xFF57,
    "printscreen": 0xFF61,
    "insert": 0xFF63,
    "menu": 0xFF67,
    "numlock": 0xFF7F,
    "capslock": 0xFFE5,
    "delete": 0xFFFF,
    **{f"f{number}": 0xFFBD + number for number in range(1, 25)},
}
_ALIASES = {
    **dict.fromkeys(("control", "strg"), "ctrl"),
    **dict.fromkeys(("super", "windows", "meta", "cmd", "command"), "win"),
    **{f"arrow{side}": side for side in ("left", "right", "up", "down")},
    "option": "alt",
    "return": "enter",
    "esc": "escape",
    "del": "delete",
    "ins": "insert",
    "pgup": "pageup",
    "pgdn": "pagedown",
    "print": "printscreen",
    "space": " ",
    "plus": "+",
    "minus": "-",
    "equal": "=",
    "comma": ",",
    "period": ".",
    "slash": "/",
}

Chord = tuple[str, ...]
"""Keys pressed in order and released in reverse. Each is in NAMED_KEYS or is one ASCII character."""


def parse_chord(text: str) -> Chord:
    """Read "Ctrl+Shift+S", "page_down" or "ctrl++". Raises ValueError."""
    parts = [part.strip() for part in re.split(r"(?<=[^+\s])\s*\+", text)]
    chord = tuple(_key_name(part) for part in parts)
    if any(key not in MODIFIERS for key in chord[:-1]) or len(set(chord)) < len(chord):
        raise ValueError(f"{text!r} is not one chord: give modifiers and then one key, such as ctrl+shift+s")
    # "Ctrl+S" means the S key, while "S" alone means the capital.
    return (parts[0],) if len(parts) == 1 and len(parts[0]) == 1 else chord


def _key_name(part: str) -> str:
    if len(part) == 1 and part.isascii() and part.isprintable():
        return part.lower()
    name = re.sub(r"[ _-]", "", part.lower())
    if name not in _ALIASES and name not in NAMED_KEYS:
        raise ValueError(f"unknown key {part!r}: use a name such as enter, tab or f5, and the type action for text")
    return _ALIASES.get(name, name)


def keysym(key: str) -> int:
    """The keysym of a named key or of any one character."""
    key = {"\n": "enter", "\t": "tab"}.get(key, key)
    if key in NAMED_KEYS:
        return NAMED_KEYS[key]
    return ord(key) if ord(key) < 0x100 else 0x0100_0000 + ord(key)


def with_shift(chord: Chord) -> Chord:
    """Spell out the Shift that a US keyboard needs, since some servers never add it."""
    *held, key = chord
    if len(key) > 1:
        return chord
    if "shift" in held:
        # Asked for a lower-case keysym, a server would lift Shift to produce it.
        return (*held, _SHIFTED.get(key, key))
    return (*held, "shift", key) if key in _SHIFTED.values() else chord


_SHIFTED = dict(
    zip(
        "abcdefghijklmnopqrstuvwxyz`1234567890-=[]\\;',./",
        'ABCDEFGHIJKLMNOPQRSTUVWXYZ~!@#$%^&*()_+{}|:"<>?',
        strict=True,
    )
)
