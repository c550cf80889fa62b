"""Notes what is needed to find an element again: its label, role, neighbours and picture."""

import base64
import re
from collections import Counter
from collections.abc import Mapping

import cv2
import numpy as np

from omnitool.executor.labels import control_beside, plain, skeleton
from omnitool.routines.routine import Anchor
from omnitool.routines.template import generalised
from omnitool.screen import CHOICE_ROLES, VALUE_ROLES, Box, Element, Pixels, Point, Screen

_NEIGHBOURS = 6
_PICTURE_SIDE = 32


def anchor_of(element: Element, screen: Screen, values: Mapping[str, str], text_varies: bool = False) -> Anchor:
    """`values` are the run's own, which the next row will not show."""
    label = "" if text_varies and element.role not in (*VALUE_ROLES, *CHOICE_ROLES) else label_of(element, screen)
    twins = [
        other
        for other in screen.elements
        if other is not element and label and _is_twin(other, element) and label_of(other, screen) == label
    ]
    texts = [other for other in wording(screen) if other is not element]
    counts = Counter(skeleton(other.text) for other in texts)
    texts.sort(key=lambda other: other.box.distance(Box(*origin(element), *origin(element))))
    # A text that stands beside each of several look-alikes cannot tell them apart.
    unique = [other for other in texts if counts[skeleton(other.text)] == 1]
    steady: dict[str, Element] = {}
    for other in unique if twins or not label else texts:
        if _is_steady(other.text, values) and plain(other.text) != label and len(steady) < _NEIGHBOURS:
            steady.setdefault(plain(other.text), other)
    row = ""
    if twins and not any(twin.box.shares_row(element.box) for twin in twins):
        beside = [other.text for other in unique if other.box.shares_row(element.box)]
        row = next((text for text in beside if text in values.values()), beside[0] if beside else "")
    x, y = origin(element)
    return Anchor(
        label=generalised(label, values if _may_be_data(element, label) else {}),
        role=element.role,
        row=generalised(row, values),
        twins=bool(twins),
        neighbours={text: (origin(other)[0] - x, origin(other)[1] - y) for text, other in steady.items()},
        picture=_encoded(picture_of(element, screen.pixels)) if element.role in ("icon", "button") else "",
    )


def anchor_at(point: Point, screen: Screen, values: Mapping[str, str]) -> Anchor | None:
    """For a place with nothing on it, such as a canvas: by its distance from the nearest text."""
    steady = [element for element in wording(screen) if _is_steady(element.text, values)]
    if not (nearest := min(steady, key=lambda e: e.box.distance(Box(*point, *point)), default=None)):
        return None
    offset = point[0] - origin(nearest)[0], point[1] - origin(nearest)[1]
    return anchor_of(nearest, screen, values).model_copy(update={"offset": offset, "picture": ""})


def label_of(element: Element, screen: Screen) -> str:
    """What stays the same whatever the element holds."""
    if element.role not in VALUE_ROLES:
        return plain(element.text or element.name)
    near = (
        e for e in wording(screen) if e.box.shares_row(element.box) or e.box.distance(element.box) < 2 * e.box.height
    )
    return plain(element.label or next((e.text for e in near if control_beside(screen, e) == element), ""))


def wording(screen: Screen) -> list[Element]:
    """The texts that belong to the program, as against what its fields hold."""
    return [e for e in screen.elements if len(e.text) > 1 and e.role not in VALUE_ROLES]


def origin(element: Element) -> Point:
    """A field grows to the right with its window, so its left edge is the steady one."""
    return element.box.left, element.box.centre[1]


def picture_of(element: Element, pixels: Pixels) -> Pixels:
    grey = cv2.cvtColor(element.box.crop(pixels), cv2.COLOR_RGB2GRAY)
    shrink = min(1, _PICTURE_SIDE / max(grey.shape))
    size = max(round(grey.shape[1] * shrink), 1), max(round(grey.shape[0] * shrink), 1)
    return np.asarray(cv2.resize(grey, size, interpolation=cv2.INTER_AREA), np.uint8)


def _encoded(grey: Pixels) -> str:
    coarse = grey // 16 * 17  # sixteen greys keep the file short
    return base64.b64encode(cv2.imencode(".png", coarse, [cv2.IMWRITE_PNG_COMPRESSION, 9])[1].tobytes()).decode()


def _may_be_data(element: Element, label: str) -> bool:
    """A caption or a key can equal a typed value by chance."""
    return element.role not in (*VALUE_ROLES, "icon") and (element.role != "button" or len(label) > 2)


def _is_twin(other: Element, element: Element) -> bool:
    """A field's caption has the field's label, but is no second field."""
    kinds = (VALUE_ROLES, CHOICE_ROLES, ("icon",))
    return all((other.role in kind) == (element.role in kind) for kind in kinds)


def _is_steady(text: str, values: Mapping[str, str]) -> bool:
    has_value = any(len(value) > 2 and skeleton(value) in skeleton(text) for value in values.values())
    return not has_value and not re.search(r"\d|\{secret:", text) and sum(map(str.isalpha, text)) > 1
