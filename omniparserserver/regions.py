"""Controls found from edges alone: closed frames (buttons, fields) and free-standing shapes (icons)."""

from collections.abc import Sequence

import cv2
import numpy as np

from omnitool.screen import Box, Pixels

_FAINT_EDGE = 9
_STRONG_EDGE = 40


def edge_strength(pixels: Pixels) -> Pixels:
    red, green, blue = cv2.split(cv2.morphologyEx(pixels, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)))
    return np.asarray(cv2.max(cv2.max(red, green), blue))


def find_frames(edges: Pixels, unit: int) -> list[Box]:
    """The insides of closed rectangles. `unit` is the height of a line of text."""
    outlines, family = cv2.findContours((edges < _FAINT_EDGE).view(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    frames = []
    for index, outline in enumerate(outlines):
        box = Box.sized(*cv2.boundingRect(outline))
        is_hole = family[0, index, 3] >= 0
        if is_hole or min(box.width, box.height) < 0.55 * unit or box.area > edges.size / 2:
            continue
        if cv2.contourArea(outline) >= 0.85 * (box.width - 1) * (box.height - 1):
            frames.append(box)
    return frames


def find_shapes(edges: Pixels, taken: Sequence[Box], unit: int) -> list[tuple[Box, float]]:
    """Icon-sized clusters of edges outside the taken boxes, each with how clear its surroundings are (0 to 1)."""
    mask = (edges >= _STRONG_EDGE).view(np.uint8)
    rule = 4 * unit + 1
    for size in ((1, rule), (rule, 1)):
        mask[cv2.dilate(cv2.morphologyEx(mask, cv2.MORPH_OPEN, np.ones(size, np.uint8)), np.ones((3, 3))) > 0] = 0
    for box in taken:
        box.crop(mask)[:] = 0
    joined = cv2.morphologyEx(mask, cv2.MORPH_CLOSE, np.ones((unit // 8 * 2 + 1,) * 2, np.uint8))
    shapes = []
    for *bounds, _ in cv2.connectedComponentsWithStats(joined)[2][1:]:
        box = Box.sized(*bounds)
        short, long = sorted((box.width, box.height))
        if 0.55 * unit <= long <= 5 * unit and (short >= 0.3 * long or (box.height == short and long <= unit)):
            # In a photograph or a texture, a cluster's surroundings are as busy as it is.
            outer, inner = box.grown(5).crop(edges), box.grown(2).crop(edges)
            busy = np.count_nonzero(outer >= _FAINT_EDGE) - np.count_nonzero(inner >= _FAINT_EDGE)
            shapes.append((box, float(max(0, 1 - 2 * busy / max(outer.size - inner.size, 1)))))
    return [(box, clear) for box, clear in shapes if not any(o != box and o.covers(box) for o, _ in shapes)]
