"""Holds a value against what the reader made of it. Its slips in letters are forgiven; a digit never is."""

import re
import unicodedata

from omnitool.executor.labels import READ_SCRIPTS, shows_text, skeleton
from omnitool.screen import CHOICE_ROLES, Element, Pixels, Screen

_HIDDEN = re.compile(r"[•●∙·*⚫]{2,}")
_SLIPS = str.maketrans({",": ".", "ø": "0", "ł": "1", "ı": "1", "đ": "d", "´": None})
_NUMBER = re.compile(r"-?(?:[1-9]\d*|0)(?:[.,]\d{1,2})?")
_DRESSED_NUMBER = re.compile(r"[$€£¥]?(-?(?:[1-9]\d{0,2}(?:[,.' ]\d{3})+|[1-9]\d*|0))([.,]\d{1,2})? ?[$€£¥]?")
_FRAME, _MARK = 0.28, 20  # a box's edge, as a share of it; the spread of greys that a tick makes
_IN_VIEW, _FREE = 8, 1.2  # of a full field: the least letters, and the most room in its own heights


def holds(field: Element, value: str) -> bool:
    """Whether the field holds the value and nothing else, as far as it is in view."""
    if field.value:  # the program's own word
        return " ".join(field.value.split()) == " ".join(value.split()) or _same_amount(value, field.value)
    wanted, shown = _folded(value), _folded(field.text)
    if field.text.endswith("|") and not value[-1:].isdigit() and _folded(field.text[:-1]) == wanted:
        return True  # the caret
    if wanted == shown and _digits_kept(value, field.text):
        return True
    if _same_amount(value, field.text) or (bool(value) and _HIDDEN.fullmatch(field.text.replace(" ", "")) is not None):
        return True
    if not is_readable(value):
        return _digit_runs(value) == _digit_runs(field.text) or not _digit_runs(value)
    # A field too narrow for its text shows the end that was typed last, with a letter cut at the other.
    return _is_full(field) and len(wanted) > len(shown) and wanted.endswith(shown[1:])


def holds_start(field: Element, value: str) -> bool:
    """Whether it is full of the value's beginning. That alone proves little: a program may have cut the value."""
    return not field.value and _is_full(field) and _folded(value).startswith(_folded(field.text)[:-1])


def _is_full(field: Element) -> bool:
    free = field.box.width - (field.words[-1].box.right - field.words[0].box.left) if field.words else field.box.width
    return len(field.text) >= _IN_VIEW and free <= _FREE * field.box.height


def nearly_holds(field: Element, value: str) -> bool:
    """The same but for one letter in eight read as another, or a doubled letter. Nothing is missing."""
    if field.value or _digit_runs(value) != _digit_runs(field.text):
        return False
    wanted, shown = (re.sub(r"(\w)\1+", r"\1", _letters(text).replace("rn", "m")) for text in (value, field.text))
    if len(wanted) != len(shown):
        return False
    differing = [one + other for one, other in zip(wanted, shown, strict=True) if one != other]
    return len(differing) <= max(1, len(wanted) // 8) and len(wanted) > 3 and all(map(str.isalpha, differing))


def says(shown: str, text: str, within_words: bool = False) -> bool:
    """Whether the text stands in what is shown, as whole words and whole numbers."""
    if not (wanted := _folded(text)):
        return True
    words = [word for word in map(_folded, re.findall(r"-?\d[\w.,]*\w|\w+|\S", shown)) if word]
    starts, joined = {0}, ""
    for word in words:
        joined += word
        starts.add(len(joined))
    found = (match.start() for match in re.finditer(f"(?={re.escape(wanted)})", joined))
    return any({at, at + len(wanted)} <= starts or within_words or not wanted.isascii() for at in found)


def is_shown(screen: Screen, text: str) -> bool:
    return not text.strip() or any(says(element.text, text) for element in screen.elements) or shows_text(screen, text)


def is_ticked(box: Element, pixels: Pixels) -> bool:
    """By the mark in its middle, if the parser has taken the box for an icon."""
    if box.role in CHOICE_ROLES:
        return "checked" in box.states
    middle = box.content_box.grown(-round(_FRAME * min(box.content_box.width, box.content_box.height)))
    return bool(middle.area and middle.crop(pixels).mean(axis=2).std() > _MARK)


def is_readable(text: str) -> bool:
    return all(char.isascii() or _is_read(char) for char in text)


def _is_read(char: str) -> bool:
    return (
        unicodedata.name(char, "").startswith(READ_SCRIPTS) or unicodedata.category(char)[0] in "PZ" or char in "€£¥°"
    )


def _folded(text: str) -> str:
    return skeleton(text.replace("ß", "B")).translate(_SLIPS)


def _letters(text: str) -> str:
    """Like `_folded`, but with look-alikes as letters and without the digits."""
    return _folded(re.sub(r"\d", "", text)).replace("1", "l").replace("0", "o")


def _digit_runs(text: str) -> list[str]:
    return re.findall(r"\d+", text)


def _digits_kept(value: str, shown: str) -> bool:
    """A caret at the end reads as a bar, which must not stand in for a 1 that is missing."""
    return not (value[-1:].isdigit() and shown.endswith(("|", "l", "I")))


def _same_amount(value: str, shown: str) -> bool:
    """A program may show 1234.5 as 1,234.50. One that drops leading zeros has changed the value."""
    if not (_NUMBER.fullmatch(value) and (dressed := _DRESSED_NUMBER.fullmatch(shown.strip()))):
        return False
    whole, _, fraction = value.replace(",", ".").partition(".")
    shown_fraction = (dressed[2] or ".")[1:]
    return (whole, fraction.rstrip("0")) == (re.sub(r"[,.' ]", "", dressed[1]), shown_fraction.rstrip("0"))
