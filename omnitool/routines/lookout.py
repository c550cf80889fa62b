"""Notices a window that the routine does not expect, before keys can go into it."""

import re
from collections import Counter
from collections.abc import Hashable, Mapping
from dataclasses import dataclass

import numpy as np
from rapidfuzz import fuzz, process

from omnitool.executor.labels import plain, skeleton
from omnitool.routines.anchors import wording
from omnitool.routines.comparing import says
from omnitool.screen import Box, Element, Pixels, Screen

_ANSWER = re.compile(
    r"[o0]k(ay)?|cancel|yes|no|close|later|not now|dismiss|retry|ignore|continue|got it|no,? thanks|remind me.*"
    r"|abbrechen|ja|nein|schließen|später|annuler|oui|non|fermer|aceptar|cancelar|确定|取消|はい|キャンセル"
)
_COMPLAINT = re.compile(
    r"\b(errors?|invalid|not valid|failed|cannot|can't|could not|unable|already exists?|duplicate|denied|rejected"
    r"|not saved|is required|fehler|ungültig|fehlgeschlagen|erreur)\b|错误|失败|エラー"
)
_NO_COMPLAINT = re.compile(r"\b(no|0|without) errors?\b")
_REACH = 260
_THIN = 4
_MISREAD = 80


@dataclass(frozen=True)
class Intruder:
    texts: tuple[Element, ...]
    """Its message first."""

    @property
    def message(self) -> str:
        return self.texts[0].text

    def __str__(self) -> str:
        return "an unexpected window says " + ", ".join(f'"{element.text}"' for element in self.texts[:4])


@dataclass(frozen=True)
class _Scene:
    words: Counter[str]
    boxes: dict[str, Box]
    pixels: Pixels

    @classmethod
    def of(cls, screen: Screen) -> "_Scene":
        texts = [(_word(element), element.box) for element in _texts(screen)]
        return cls(Counter(word for word, _ in texts), dict(texts), screen.pixels[::_THIN, ::_THIN].copy())


class Lookout:
    """Remembers how the screen read at each place in the routine, the last time that it went well."""

    def __init__(self) -> None:
        self._scenes: dict[Hashable, _Scene] = {}
        self._last: _Scene | None = None
        self.expects_news = True
        """Whether the last action may have opened a window."""
        self.unwelcome = ""
        """The message of a window that stopped an earlier run, and may be there still."""

    def accept(self, place: Hashable, screen: Screen) -> None:
        self._scenes[place] = self._last = _Scene.of(screen)
        self.unwelcome = ""

    def intruder(self, place: Hashable, screen: Screen, values: Mapping[str, str]) -> Intruder | None:
        texts = _texts(screen)
        if self.unwelcome and (still := [element for element in texts if says(element.text, self.unwelcome)]):
            return Intruder(tuple(still))
        usual, last = self._scenes.get(place), self._last
        if not last or (not usual and self.expects_news):
            return None
        known, now = last.words | (usual or last).words, Counter(map(_word, texts))
        extra, gone = now - known, list(known - now)
        new = [e for e in texts if _word(e) and _word(e) in extra and _differs(last, screen, e.box)]
        new = [e for e in new if not process.extractOne(_word(e), gone, scorer=fuzz.ratio, score_cutoff=_MISREAD)]
        # A window that moves uncovers other programs' buttons, so then only a dialog's usual answers count.
        moved = sum(e.box.distance(last.boxes.get(_word(e), e.box)) > 0 for e in texts if now[_word(e)] == 1) > 2
        own = [skeleton(value) for value in values.values() if len(value) > 2]
        for button in new:
            is_button = (
                button.role == "button" and not button.states and not any(v in skeleton(button.text) for v in own)
            )
            is_listed = _word(button) in known or now[_word(button)] > 1  # a list that grows repeats its words
            if is_answer(button.text) or (is_button and usual and not moved and not is_listed):
                near = [e for e in new if e is not button and e.box.distance(button.box) <= _REACH]
                if any(not any(fuzz.ratio(v, skeleton(e.text)) >= _MISREAD for v in own) for e in near):
                    return Intruder((*sorted(near, key=lambda element: -len(element.text)), button))
        return None


def is_answer(text: str) -> bool:
    return bool(_ANSWER.fullmatch(plain(text).casefold()))


def complaint(before: Screen, after: Screen, values: Mapping[str, str]) -> str:
    """A text that has come since and sounds like a refusal."""
    old = {skeleton(element.text) for element in before.elements}
    for element in wording(after):
        words = _COMPLAINT.findall(_NO_COMPLAINT.sub("", element.text.casefold()))
        is_own = any(_COMPLAINT.search(value.casefold()) and says(element.text, value) for value in values.values())
        if words and not is_own and skeleton(element.text) not in old:
            return element.text
    return ""


def _texts(screen: Screen) -> list[Element]:
    """A default button's sunken frame can make the parser take it for a field."""
    return wording(screen) + [e for e in screen.elements if e.role == "field" and e.text in ("OK", "0K")]


def _word(element: Element) -> str:
    """The same for a counter's every count."""
    letters = re.sub(r"[\W\d_]", "", element.text.replace("0K", "OK"))
    return skeleton(letters) if len(letters) > 1 else ""


def _differs(scene: _Scene, screen: Screen, box: Box) -> bool:
    """The reader can change its mind about pixels that have not changed."""
    now, thin = screen.pixels[::_THIN, ::_THIN], Box(*(edge // _THIN for edge in box))
    return now.shape != scene.pixels.shape or not np.array_equal(thin.crop(now), thin.crop(scene.pixels))
