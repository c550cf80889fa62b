"""Decides between detections that claim the same pixels."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from omniparserserver.ctc import Reading
from omniparserserver.detections import Detection
from omnitool.screen import Box

HOLDS_TEXT = ("button", "field", "dropdown", "cell")
_SURE_LETTER, _SURE_IDEOGRAPH = 0.45, 0.8  # the scores from which a lone character is not taken for an icon
_SURE_CONTROL = 0.3
_SHARED_PIXELS = 2
_MUCH_WIDER = 1.8  # a line this many times as wide as a control is not just that control, misread


def centres_inside(outer: Sequence[Detection], inner: Sequence[Detection]) -> NDArray[np.bool_]:
    """[i, j] says whether the centre of inner[j] lies in outer[i]."""
    boxes: NDArray[Any] = np.array([found.box for found in outer], np.int32).reshape(-1, 4, 1)
    x, y = np.array([found.box.centre for found in inner], np.int32).reshape(-1, 2).T
    return np.asarray((boxes[:, 0] <= x) & (x < boxes[:, 2]) & (boxes[:, 1] <= y) & (y < boxes[:, 3]))


def settle_rivals(
    lines: list[Detection], readings: list[Reading], controls: list[Detection]
) -> tuple[dict[Detection, Reading], list[Detection]]:
    """A letter can pass for an icon and an icon for a letter. Where both were found, the surer one stays."""
    read, beaten = dict(zip(lines, readings, strict=True)), set()
    pictures = {line for line in lines if _is_picture(line, read[line])}
    for index, other in np.argwhere(centres_inside(lines, controls)).tolist():
        line, control = lines[index], controls[other]
        frames_it = control.score >= 0.5 or line.box.intersection(control.box).area > 0.8 * line.box.area
        if not (control.role in HOLDS_TEXT and frames_it) and control.box.area < 6 * line.box.area:
            alone = line.box.width < _MUCH_WIDER * control.box.width
            if line in pictures or (alone and control.score > line.score):
                beaten.add(line)
            elif alone or line.box.intersection(control.box).area > 0.7 * control.box.area:
                beaten.add(control)
    controls = [control for control in controls if control not in beaten]
    inside = centres_inside(controls, lines)
    is_label = inside[inside.sum(axis=1) == 1].any(axis=0)  # a key's lone character is taken as read
    for line, holders, labels in zip(lines, inside.T, is_label, strict=True):
        if line in pictures and line not in beaten and not (read[line].text and labels):
            beaten.add(line)
            controls += [line.as_icon()] * (not holders.any() and line.box.width < 2 * line.box.height)
    return {line: reading for line, reading in read.items() if line not in beaten}, controls


def _is_picture(line: Detection, reading: Reading) -> bool:
    text = reading.text.strip()
    lone = len(text) == 1 and not text.isdigit()
    return not text or (lone and line.score < (_SURE_LETTER if text.isascii() else _SURE_IDEOGRAPH))


def trimmed(lines: list[Detection], controls: list[Detection]) -> list[Detection]:
    """The lines without the check box or icon that stands at either end of them."""
    lines = list(lines)
    for index, other in np.argwhere(centres_inside(lines, controls)).tolist():
        box, control = lines[index].box, controls[other]
        sure = control.role not in HOLDS_TEXT and control.score >= _SURE_CONTROL
        if sure and box.width >= _MUCH_WIDER * control.box.width and control.box.height < 2 * box.height:
            if control.box.left < box.left + box.height / 3:
                box = box._replace(left=control.box.right + 3)
            elif control.box.right > box.right - box.height / 3:
                box = box._replace(right=control.box.left - 3)
            lines[index] = replace(lines[index], box=box) if box.width >= 3 else lines[index]
    return lines


def without_doubles(found: list[Detection]) -> list[Detection]:
    """A core that broke in two gives one thing twice. The larger of two lines stays, or the surer of two controls."""
    doubles = set()
    for index, other in np.argwhere(centres_inside(found, found)).tolist():
        large, small = found[index], found[other]
        covered = large.box.intersection(small.box).area > 0.6 * small.box.area
        if covered and (large.box.area, index) > (small.box.area, other):
            if large.layer == "text":
                doubles.add(small)
            elif large.box.area < 2.5 * small.box.area:
                doubles.add(min(small, large, key=lambda control: control.score))
    return [thing for thing in found if thing not in doubles]


def rejoined(lines: list[Detection], controls: list[Detection]) -> list[Detection]:
    """Pieces of a line that overlap become one, or the letter that they share would be read twice."""
    # A check box that also passes for a letter is no piece of its caption.
    rivalled = centres_inside(lines, [control for control in controls if control.role not in HOLDS_TEXT]).any(axis=1)
    whole = {line: line for line, has_rival in zip(lines, np.ravel(rivalled), strict=True) if has_rival}
    reaching: list[Detection] = []
    for line in sorted((line for line in lines if line not in whole), key=lambda line: line.box.left):
        reaching = [first for first in reaching if whole[first].box.right >= line.box.left + _SHARED_PIXELS]
        if first := next((first for first in reaching if _is_one_line(whole[first].box, line.box)), None):
            whole[first] = replace(whole[first], box=Box.around([whole[first].box, line.box]))
        else:
            whole[line] = line
            reaching.append(line)
    return [whole[line] for line in lines if line in whole]


def _is_one_line(one: Box, other: Box) -> bool:
    return one.intersection(other).height > 0.7 * max(one.height, other.height)
