"""From the detector's maps to boxes. Each connected core is one thing, and its cells vote on the rest."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from omniparserserver.maps import LOGIT_STEPS, PIXEL_STEPS, Maps
from omnitool.screen import ROLES, STATES, Box, Role, State

Layer = Literal["text", "control"]
_POSSIBLE_ROLES: dict[Layer, tuple[Role, ...]] = {
    "text": ("text", "button", "tab", "menu item", "link", "cell"),
    "control": ("button", "icon", "field", "checkbox", "radio", "toggle", "dropdown", "slider", "cell"),
}
_CORE_LOGIT = -0.25
_FLOOR = 0.55  # the mean likelihood of a core that scores 0
_NEAR_EDGE = 8
_LARGE_DOUBT = 0.45


@dataclass(frozen=True, eq=False)
class Detection:
    layer: Layer
    box: Box
    logits: NDArray[Any]
    """One for each role, then one for each state."""
    margins: tuple[float, float] = (0, 0)
    """How far the area that takes a click reaches beyond the box, sideways and up and down."""
    score: float = 1

    @cached_property
    def role(self) -> Role:
        logits = dict(zip(ROLES, self.logits.tolist(), strict=False))
        return max(_POSSIBLE_ROLES[self.layer], key=logits.__getitem__)

    @property
    def states(self) -> tuple[State, ...]:
        return tuple(
            state for state, logit in zip(STATES, self.logits[len(ROLES) :].tolist(), strict=True) if logit > 0
        )

    def as_icon(self) -> Self:
        logits = np.array([3.0 * (role == "icon") for role in ROLES] + [-1.0] * len(STATES))
        return replace(self, layer="control", logits=logits)

    @classmethod
    def of_unknown_kind(cls, box: Box) -> Self:
        return cls("control", box, np.zeros(len(ROLES) + len(STATES)))


def _pooled(own: NDArray[np.int8], rival: NDArray[np.int8], wins_ties: bool) -> NDArray[np.int8]:
    """A dash or three dots may be half text and half icon to the model. The likelier layer gets both halves."""
    torn = np.flatnonzero(
        (own < LOGIT_STEPS) & (rival > -3 * LOGIT_STEPS) & (own >= rival if wins_ties else own > rival)
    )
    both = sum(1 / (1 + np.exp(logits.take(torn) / -LOGIT_STEPS)) for logits in (own, rival))
    pooled = own.copy()
    pooled.put(torn, np.minimum(-np.log(np.maximum(1 / both - 1, 0.1)), 1) * LOGIT_STEPS)
    return pooled


def detect(maps: Maps, layer: Layer, screen: Box, threshold: float) -> list[Detection]:
    first = 4 * (layer == "control")
    logits = _pooled(maps.fine[first : first + 4], maps.fine[4 - first : 8 - first], wins_ties=layer == "control")
    hot = logits > _CORE_LOGIT * LOGIT_STEPS
    rows, columns = np.divmod(np.flatnonzero(hot.any(axis=0)), hot.shape[2])
    if not len(rows):
        return []
    cores = np.empty((2 * hot.shape[1], 2 * hot.shape[2]), np.uint8)
    for quarter in range(4):
        cores[quarter // 2 :: 2, quarter % 2 :: 2] = hot[quarter]
    count, labels = cv2.connectedComponents(cores, connectivity=4)
    own = logits[:, rows, columns]
    strongest = own.argmax(axis=0)
    owner = labels[2 * rows + strongest // 2, 2 * columns + strongest % 2] - 1
    likelihood = 1 / (1 + np.exp(own.max(axis=0) / -LOGIT_STEPS))

    def mean(values: NDArray[Any], weights: NDArray[Any] = likelihood**2) -> NDArray[Any]:
        return np.asarray(
            np.bincount(owner, values * weights, count - 1) / (np.bincount(owner, weights, count - 1) + 1e-9)
        )

    edges = []
    for side, distances in enumerate(maps.fine[8 + first : 12 + first, rows, columns] / PIXEL_STEPS):
        # Only the cells near an edge know where it is.
        outward = (-1, -1, 1, 1)[side]
        place = outward * (4 * (columns, rows)[side % 2] + 2)
        outermost = np.full(count - 1, -(1 << 30))
        np.maximum.at(outermost, owner, place)
        edges.append(outward * mean(place + distances, likelihood**2 * (place >= outermost[owner] - _NEAR_EDGE)))
    votes = np.array([mean(channel) for channel in maps.coarse[:, rows // 2, columns // 2]]).T
    scores = (mean(likelihood) - _FLOOR) / (1 - _FLOOR)
    margins = (votes[:, -2:].clip(0) / PIXEL_STEPS).tolist()
    boxes = (Box(*box).intersection(screen) for box in np.rint(edges).astype(int).T.tolist())
    return [
        Detection(layer, box, vote, (x, y), score)
        for box, vote, (x, y), score in zip(boxes, votes[:, :-2] / LOGIT_STEPS, margins, scores.tolist(), strict=True)
        if score >= threshold + _doubt(box) * (layer == "control") and box.width >= 3 and box.height >= 5
    ]


def _doubt(box: Box) -> float:
    """A large control shows more than enough of itself, so a faint one is a patch of a picture or of a panel."""
    return min(max(box.area - 700, 0) / 1500, 1) * _LARGE_DOUBT
