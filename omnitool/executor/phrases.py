"""Where a phrase stands on the screen, to the character and across lines."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from omnitool.executor.labels import skeleton
from omnitool.screen import Element, Screen, Word

_QUOTES = "'\"`‘’“”„"
_UNSPACED = "\u2e80"  # from here on, scripts have no spaces between words


class Letter(NamedTuple):
    line: Element
    word: Word
    offset: int
    """Within the word."""

    @property
    def char(self) -> str:
        return self.word.text[self.offset]

    def joins(self, step: int) -> bool:
        """Whether its word or number goes on in that direction."""
        text = self.word.text if step > 0 else self.word.text[::-1]
        here, rest = self.char, text[self.offset + 1 if step > 0 else len(text) - self.offset :]
        if here.isdigit() and rest[1:] and rest[0] in ".," and rest[1].isdigit():
            return True
        return bool(rest) and all(char.isalnum() and char < _UNSPACED for char in (here, rest[0]))


@dataclass(frozen=True)
class _Line:
    element: Element
    folded: str
    letters: list[Letter]
    """One for each character of `folded`."""


def places_of(phrase: str, screen: Screen) -> list[list[Letter]]:
    """The letters of each place where it stands as whole words, from the top. Those spelled exactly so win."""
    wanted, lines = "".join(map(_fold, phrase)), [_line(e) for e in screen.elements if e.text]
    places = [
        place
        for line in lines
        for start, char in enumerate(line.folded)
        if wanted.startswith(char) and not line.letters[start].joins(-1)
        if (place := next(_follow(wanted, line, start, lines), None))
    ]
    spelled = "".join(filter(_fold, phrase))
    exact = [place for place in places if "".join(letter.char for letter in place) == spelled]
    # Quotation marks are often misread, so they count only here.
    ends = phrase.strip()
    return [
        [_with_quote(place[0], -1, ends[0]), *place[1:-1], _with_quote(place[-1], 1, ends[-1])]
        for place in exact or places
    ]


def _with_quote(letter: Letter, step: int, wanted: str) -> Letter:
    beyond = letter._replace(offset=letter.offset + step)
    there = 0 <= beyond.offset < len(letter.word.text) and beyond.char in _QUOTES
    return beyond if there and wanted in _QUOTES else letter


def _follow(wanted: str, line: _Line, start: int, lines: list[_Line]) -> Iterator[list[Letter]]:
    rest = line.folded[start:]
    if rest.startswith(wanted):
        if not line.letters[start + len(wanted) - 1].joins(1):
            yield line.letters[start : start + len(wanted)]
    elif rest and wanted.startswith(rest):
        for following in _continuations(line.element, lines):
            yield from (line.letters[start:] + tail for tail in _follow(wanted[len(rest) :], following, 0, lines))


def _continuations(element: Element, lines: list[_Line]) -> Iterator[_Line]:
    """The next pieces of the same line, which a link or a highlight splits; or what may begin the line below."""
    box = element.box
    beside = [line for line in lines if line.element.box.shares_row(box) and line.element.box.left > box.centre[0]]
    yield from sorted(beside, key=lambda line: line.element.box.left)[:2]
    for line in lines:
        other = line.element.box
        if box.bottom - box.height // 3 < other.centre[1] < box.bottom + 2.5 * box.height and other.left < box.right:
            yield line


def _line(element: Element) -> _Line:
    words = element.words or (Word(element.text, element.box),)  # OmniParser's own server gives no words
    letters = [Letter(element, word, offset) for word in words for offset in range(len(word.text))]
    pairs = [(char, letter) for letter in letters for char in _fold(letter.char)]
    return _Line(element, "".join(char for char, _ in pairs), [letter for _, letter in pairs])


def _fold(char: str) -> str:
    return "" if char in _QUOTES else skeleton(char)
