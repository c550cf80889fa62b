"""Mends the boxes of long fields. The middle of an empty one shows too little, so it is often found in pieces."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from omniparserserver.detections import Detection
from omnitool.screen import Box, Pixels

_SAME_SHADE, _INK_SHADE, _CARET_SHADE = 6, 48, 200
_FRAME = 4  # pixels from a field's fill to what is surely outside it


def whole_fields(controls: list[Detection], pixels: Pixels) -> list[Detection]:
    """Each field reaches as far sideways as its fill does, and the pieces of one field become one."""
    whole: list[Detection] = []
    for control in controls:
        fill = _fill(control.box, pixels) if control.role == "field" else None
        if fill and fill.width > control.box.width + control.box.height:
            inside = [other for other in controls if fill.holds(other.box.centre)]
            if all(other.role == "field" for other in inside) and not _has_centred_label(fill, pixels):
                control = replace(control, box=fill.grown(1).intersection(Box.of(pixels)))
        whole.append(control)
    return whole


def _fill(box: Box, pixels: Pixels) -> Box | None:
    """The strip of one colour that the box lies on, if it is about as high and stands out from its surroundings."""
    band = box._replace(top=box.top - 2 * _FRAME, bottom=box.bottom + 2 * _FRAME)
    if not Box.of(pixels).covers(band):
        return None
    colour = np.median(box.crop(pixels)[::2, ::4], axis=(0, 1)).astype(np.int16)
    filled = (np.abs(band.crop(pixels) - colour) <= _SAME_SHADE).all(axis=2).mean(axis=1) > 0.2
    top, bottom = _run(filled, len(filled) // 2)
    if top < _FRAME or bottom > len(filled) - _FRAME or filled[top - _FRAME] or filled[bottom + _FRAME - 1]:
        return None
    if bottom - top < 0.7 * box.height:
        return None
    top, bottom = band.top + top, band.top + bottom
    # Text leaves one of the outermost rows free, and a frame or a cell's edge does not.
    outside, frame, first, last = np.abs(pixels[[top - _FRAME, top - 1, top, bottom - 1]] - colour).max(axis=2)
    caret = (first > _CARET_SHADE) & (frame < first - _SAME_SHADE)  # unlike an edge, it does not join the frame
    left, right = _run(((np.minimum(first, last) <= _SAME_SHADE) | caret) & (outside > _SAME_SHADE), box.centre[0])
    return Box(left, top, right, bottom) if left <= box.left + _FRAME and right >= box.right - _FRAME else None


def _has_centred_label(fill: Box, pixels: Pixels) -> bool:
    """Then it is a wide button, whose words must not come to count as a field's content."""
    inside = fill._replace(top=fill.top + 1, bottom=fill.bottom - 1).crop(pixels).astype(np.int16)
    inked = np.flatnonzero((np.abs(inside - inside[:1]) > _INK_SHADE).any(axis=(0, 2)))
    return len(inked) > fill.height / 2 and min(inked[0], fill.width - inked[-1]) > fill.height


def _run(flags: NDArray[np.bool_], at: int) -> tuple[int, int]:
    """Where the true values around an index start and end."""
    breaks = np.flatnonzero(~flags)
    return int(breaks[breaks <= at].max(initial=-1)) + 1, int(breaks[breaks >= at].min(initial=len(flags)))
