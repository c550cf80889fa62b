"""Which physical keys make a character, on the layouts that omnitool knows.

A table holds only what Windows and Linux agree on, so the guest's system need not be known.
"""

import unicodedata
from typing import NamedTuple

from omnitool.keys import NAMED_KEYS, keysym


class Key(NamedTuple):
    scancode: int
    """XT, with the E0 prefix as the top bit."""
    keysym: int
    """The key's own unshifted symbol. QEMU reads it in place of the scancode when started with -k."""


class Stroke(NamedTuple):
    held: tuple[Key, ...]
    key: Key


_SCANCODES = {
    "shift": 0x2A,
    "ctrl": 0x1D,
    "alt": 0x38,
    "win": 0xDB,
    "altgr": 0xB8,
    "menu": 0xDD,
    "escape": 0x01,
    "backspace": 0x0E,
    "tab": 0x0F,
    "enter": 0x1C,
    "insert": 0xD2,
    "delete": 0xD3,
    "home": 0xC7,
    "end": 0xCF,
    "pageup": 0xC9,
    "pagedown": 0xD1,
    "left": 0xCB,
    "up": 0xC8,
    "right": 0xCD,
    "down": 0xD0,
    "capslock": 0x3A,
    "numlock": 0x45,
    "scrolllock": 0x46,
    "pause": 0xC6,
    "printscreen": 0xB7,
    **{f"f{number}": 0x3A + number for number in range(1, 11)},
    "f11": 0x57,
    "f12": 0x58,
}
NAMED = {name: Key(scancode, NAMED_KEYS[name]) for name, scancode in _SCANCODES.items()}
SHIFT, ALTGR = NAMED["shift"], NAMED["altgr"]
DIGIT_ROW = range(0x02, 0x0C)

# The four rows of character keys, from the top left. The last begins with the key that a US keyboard lacks.
_POSITIONS = [0x29, *range(0x02, 0x0E), *range(0x10, 0x1C), *range(0x1E, 0x29), 0x2B, 0x56, *range(0x2C, 0x36)]

# A dead key is written as its combining mark.
_GRAVE, _ACUTE, _CIRCUMFLEX, _DIAERESIS = "\u0300", "\u0301", "\u0302", "\u0308"
_DEAD_KEYSYMS = {_GRAVE: 0xFE50, _ACUTE: 0xFE51, _CIRCUMFLEX: 0xFE52, _DIAERESIS: 0xFE57}
_TAKES = {_GRAVE: "aeiouAEIOU", _ACUTE: "aeiouyAEIOUY", _CIRCUMFLEX: "aeiouAEIOU", _DIAERESIS: "aeiouyAEIOU"}
_BEFORE_SPACE = {_GRAVE: "`", _CIRCUMFLEX: "^"}  # the other two give quotes on Linux and accents on Windows


class Layout:
    def __init__(self, title: str, plain: list[str], shifted: list[str], altgr: dict[str, str]) -> None:
        """In a row, a space stands for nothing. `altgr` maps a key's plain character to what AltGr makes of it."""
        self.title = title
        self.strokes: dict[str, tuple[Stroke, ...]] = {
            " ": (Stroke((), Key(0x39, keysym(" "))),),
            "\n": (Stroke((), NAMED["enter"]),),
            "\t": (Stroke((), NAMED["tab"]),),
        }
        for scancode, low, high in zip(_POSITIONS, "".join(plain), "".join(shifted), strict=True):
            key = Key(scancode, _DEAD_KEYSYMS.get(low, keysym(low)))
            for held, char in (((), low), ((SHIFT,), high), ((ALTGR,), altgr.get(low, " "))):
                self.strokes.setdefault(char, (Stroke(held, key),))
        for mark in _TAKES:
            if dead := self.strokes.pop(mark, None):
                for letter in _TAKES[mark]:
                    self.strokes.setdefault(unicodedata.normalize("NFC", letter + mark), dead + self.strokes[letter])
                if mark in _BEFORE_SPACE:
                    self.strokes.setdefault(_BEFORE_SPACE[mark], dead + self.strokes[" "])

    def first_missing(self, text: str) -> str | None:
        return next((char for char in text if char not in self.strokes), None)


LAYOUTS = {
    "us": Layout(
        "US",
        ["`1234567890-=", "qwertyuiop[]", "asdfghjkl;'\\", " zxcvbnm,./"],
        ["~!@#$%^&*()_+", "QWERTYUIOP{}", 'ASDFGHJKL:"|', " ZXCVBNM<>?"],
        {},
    ),
    "uk": Layout(
        "UK",
        ["`1234567890-=", "qwertyuiop[]", "asdfghjkl;'#", "\\zxcvbnm,./"],
        ['¬!"£$%^&*()_+', "QWERTYUIOP{}", "ASDFGHJKL:@~", "|ZXCVBNM<>?"],
        {"4": "€"},
    ),
    "de": Layout(
        "German",
        [f"{_CIRCUMFLEX}1234567890ß{_ACUTE}", "qwertzuiopü+", "asdfghjklöä#", "<yxcvbnm,.-"],
        [f'°!"§$%&/()=?{_GRAVE}', "QWERTZUIOPÜ*", "ASDFGHJKLÖÄ'", ">YXCVBNM;:_"],
        dict(zip("237890ßqe+<m", "²³{[]}\\@€~|µ", strict=True)),
    ),
    # ~ and ` are left out: their keys are dead on Windows and not on Linux.
    "fr": Layout(
        "French",
        ["²&é\"'(-è_çà)=", f"azertyuiop{_CIRCUMFLEX}$", "qsdfghjklmù*", "<wxcvbn,;:!"],
        [" 1234567890°+", f"AZERTYUIOP{_DIAERESIS}£", "QSDFGHJKLM%µ", ">WXCVBN?./§"],
        dict(zip("\"'(-_çà)=e$", "#{[|\\^@]}€¤", strict=True)),
    ),
}
