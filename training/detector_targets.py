"""Random crops of labelled screens, with the maps that the detector should give for them."""

import random
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from omnitool.screen import CHOICE_ROLES, ROLES, STATES, VALUE_ROLES, Pixels
from training import damage
from training.samples import Label, Sample

SIDE = 256
_EDGE_REACH = 22  # a cell further from an edge than this is not asked where it is
_MAX_MARGIN = 14


@dataclass
class Targets:
    """The first axis of `core` and `edges` is the layer: text, then controls. NaN and -1 stand for unknown."""

    pixels: Pixels
    core: NDArray[np.float32]
    core_weight: NDArray[np.float32]
    edges: NDArray[np.float32]
    edge_weight: NDArray[np.float32]
    role: NDArray[np.int64]
    role_weight: NDArray[np.float32]
    states: NDArray[np.float32]
    margins: NDArray[np.float32]


def random_crop(sample: Sample, rng: random.Random) -> Targets:
    height, width = sample.pixels.shape[:2]
    typical = float(np.median([label.box[3] - label.box[1] for label in sample.texts[:30]] or [14]))
    scale = 1.0 if rng.random() < 0.45 else rng.uniform(min(max(8 / typical, 0.45), 0.9), rng.choice((0.95, 0.95, 1.5)))
    span = min(round(SIDE / scale), height, width)
    x, y = rng.uniform(0, width), rng.uniform(0, height)
    rare_roles = rng.choice((CHOICE_ROLES, (*CHOICE_ROLES, *VALUE_ROLES, "button", "cell")))
    rare = [label for label in sample.controls if label.role in rare_roles]
    if (labels := rng.choice((sample.texts, sample.controls, rare or sample.controls))) and rng.random() < 0.88:
        x, y = (edge + rng.uniform(-0.4, 0.4) * span for edge in rng.choice(labels).box[:2])
    left, top = (min(max(round(at - span / 2), 0), size - span) for at, size in ((x, width), (y, height)))
    pixels = damage.rescale(np.ascontiguousarray(sample.pixels[top : top + span, left : left + span]), SIDE, SIDE, rng)
    targets = _blank(damage.compress(damage.recolour(pixels, rng, invert=0.06), rng))

    def placed(box: Any) -> list[float]:
        return [(edge - origin) * SIDE / span for edge, origin in zip(box, (left, top) * 2, strict=True)]

    def shows(box: Any) -> bool:
        return bool(box[2] > left and box[0] < left + span and box[3] > top and box[1] < top + span)

    for box in filter(shows, sample.ignored):
        targets.core_weight[:, *_cells(placed(box), 2)] = 0
    found = [
        (layer, label)
        for layer, labels in enumerate((sample.texts, sample.controls))
        for label in labels
        if shows(label.box)
    ]
    for layer, label in sorted(
        found, key=lambda pair: (pair[1].box[0] - pair[1].box[2]) * (pair[1].box[3] - pair[1].box[1])
    ):
        _paint(targets, layer, label, placed(label.box), label.hit and placed(label.hit))
    return targets


def _blank(pixels: Pixels) -> Targets:
    def full(value: float, stride: int, *channels: int) -> NDArray[np.float32]:
        return np.full((*channels, SIDE // stride, SIDE // stride), value, np.float32)

    roles = full(-1, 8).astype(np.int64)
    return Targets(
        pixels,
        full(0, 2, 2),
        full(1, 2, 2),
        full(0, 4, 2, 4),
        full(0, 4, 2, 4),
        roles,
        full(0, 8),
        full(0, 8, len(STATES)),
        full(np.nan, 8, 2),
    )


def _cells(box: list[float], stride: int) -> tuple[slice, slice]:
    """The cells that a box touches."""
    left, top = (max(int(edge // stride), 0) for edge in box[:2])
    right, bottom = (max(int(-(-edge // stride)), 0) for edge in box[2:])
    return slice(top, bottom), slice(left, right)


def _core(box: list[float], layer: int) -> list[float]:
    """The box, shrunk so that it stays clear of its neighbours', on the grid of 2 pixels."""
    width, height = box[2] - box[0], box[3] - box[1]
    across = min(0.27 * min(width, height), 10) if layer else min(0.28 * height, 12)
    along = across if layer else min(0.16 * height, 0.2 * width)
    left, top, right, bottom = (
        2 * round(edge / 2) for edge in (box[0] + along, box[1] + across, box[2] - along, box[3] - across)
    )
    return [left, top, max(right, left + 2), max(bottom, top + 2)]


def _paint(targets: Targets, layer: int, label: Label, box: list[float], hit: list[float] | None) -> None:
    core = _core(box, layer)
    area = (core[2] - core[0]) * (core[3] - core[1])
    if layer:  # a control inside another, such as a field's clear button, is cut out of it
        targets.core[layer, *_cells(box, 2)] = 0
    targets.core[layer, *_cells(core, 2)] = 1
    targets.core_weight[layer, *_cells(box, 2)] = 1.5
    targets.core_weight[layer, *_cells(core, 2)] = min(max(16 / area**0.5, 1.5), 4)

    rows, columns = _cells(core, 4)
    ys, xs = (np.arange(SIDE // 4)[part] * 4 + 2 for part in (rows, columns))
    for side, distance in enumerate((xs - box[0], (ys - box[1])[:, None], box[2] - xs, (box[3] - ys)[:, None])):
        targets.edges[layer, side, rows, columns] = distance
        targets.edge_weight[layer, side, rows, columns] = (
            (distance < _EDGE_REACH) * (0 <= box[side] <= SIDE) / area**0.25
        )

    cells = _cells(core, 8)
    if label.role:
        rare = 2.5 if label.role in (*CHOICE_ROLES, "tab") or label.states else 1
        targets.role[cells], targets.role_weight[cells] = ROLES.index(label.role), rare / area**0.5
        targets.states[:, *cells] = np.array([state in label.states for state in STATES])[:, None, None]
    if hit or label.role == "text":
        hit = hit or box
        for axis in (0, 1):
            spare = (max(min(gap, _MAX_MARGIN), 0) for gap in (box[axis] - hit[axis], hit[axis + 2] - box[axis + 2]))
            targets.margins[axis, *cells] = sum(spare) / 2
