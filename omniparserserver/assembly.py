"""Joins text lines and controls into the elements that a person would count."""

from dataclasses import replace
from itertools import groupby

import numpy as np

from omniparserserver.ctc import Reading
from omniparserserver.detections import Detection
from omniparserserver.reader import surround
from omniparserserver.rivals import HOLDS_TEXT, centres_inside
from omnitool.screen import CHOICE_ROLES, VALUE_ROLES, Box, Element, Role, State, Word

_MOST_LINES = 3  # a frame with more text than this in it is a panel or an editor
_MARGIN_SHARE = 0.75  # of the predicted margin, so that neighbours' boxes stay apart


def assemble(read: dict[Detection, Reading], controls: list[Detection], screen: Box) -> list[Element]:
    """Icons are left unnamed."""
    lines = list(read)
    words = [_words(reading, line.box, screen) for line, reading in read.items()]
    free = {index for index, found in enumerate(words) if found}
    controls = sorted(controls, key=lambda control: control.box.area)
    elements = []
    for control, inside in zip(controls, centres_inside(controls, lines), strict=True):
        own = [index for index in np.flatnonzero(inside).tolist() if index in free and control.role in HOLDS_TEXT]
        if len(own) > _MOST_LINES:
            continue
        free -= set(own)
        boxes = {index: lines[index].box for index in own}
        own.sort(key=lambda i: (sum(other.centre[1] < boxes[i].top for other in boxes.values()), boxes[i].left))
        role = "icon" if not own and control.role in ("button", "cell") else control.role
        box = _clickable(control, screen) if control.role == "icon" else control.box
        elements.append(
            _element(role, box, control.states, [word for index in own for word in words[index]], control.box)
        )
    for index in sorted(free):
        # A row of links is often one line to the eye, with bars between them.
        parts = [list(part) for is_bar, part in groupby(words[index], lambda word: word.text == "|") if not is_bar]
        for part in parts or [words[index]]:
            line = replace(lines[index], box=Box.around([word.box for word in part])) if parts[1:] else lines[index]
            elements.append(_element(line.role, _clickable(line, screen), line.states, part, line.box))
    return _in_reading_order([_with_caption(element, elements) for element in elements])


def _element(role: Role, box: Box, states: tuple[State, ...], words: list[Word], drawn: Box) -> Element:
    impossible = "selected" if role in CHOICE_ROLES else "checked"
    states = tuple(state for state in states if state != impossible and role != "text")
    return Element(role, box, " ".join(word.text for word in words), tuple(words), states=states, drawn=drawn)


def _clickable(found: Detection, screen: Box) -> Box:
    x, y = (max(round(_MARGIN_SHARE * margin), 2) for margin in found.margins)
    left, top, right, bottom = found.box
    return Box(left - x, top - y, right + x, bottom + y).intersection(screen)


def _words(reading: Reading, line: Box, screen: Box) -> list[Word]:
    read = surround(line).intersection(screen)
    words = []
    for start, end, *shares in reading.word_spans():
        left, right = (min(max(read.left + round(share * read.width), line.left), line.right) for share in shares)
        words.append(Word(reading.text[start:end], Box(left, line.top, right, line.bottom)))
    return words


def _with_caption(element: Element, elements: list[Element]) -> Element:
    """A check box, radio button or toggle is named by the text just after it; a toggle also by the text before."""
    if element.role not in CHOICE_ROLES:
        return element
    box = element.box
    row = [
        other
        for other in elements
        if other is not element and abs(other.box.centre[1] - box.centre[1]) < box.height / 2
    ]
    after = min(
        (other for other in row if other.box.left > box.centre[0]), key=lambda other: other.box.left, default=None
    )
    before = max(
        (other for other in row if other.box.right < box.centre[0]), key=lambda other: other.box.right, default=None
    )
    beside = [(after, 1.5 * box.height), (before, (40 if element.role == "toggle" else 0) * box.height)]
    captions = (
        other.text
        for other, reach in beside
        if other and other.role not in VALUE_ROLES and box.distance(other.box) < reach
    )
    return replace(element, name=next(captions, ""))


def _in_reading_order(elements: list[Element]) -> list[Element]:
    rows: list[list[Element]] = []
    for element in sorted(elements, key=lambda element: element.box.centre[1]):
        if not rows or element.box.centre[1] - rows[-1][0].box.centre[1] > 8:
            rows.append([])
        rows[-1].append(element)
    return [element for row in rows for element in sorted(row, key=lambda element: element.box.left)]
