"""Finds an anchor's element on a screen that may have moved, grown or changed its colours. In doubt it finds none."""

import base64
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from math import dist, hypot

import cv2
import numpy as np

from omnitool.errors import InputError, Surprise
from omnitool.executor.labels import control_beside, plain, skeleton
from omnitool.images import decode_image
from omnitool.routines.anchors import origin, wording
from omnitool.routines.routine import Anchor
from omnitool.routines.template import fill, names_in
from omnitool.screen import CHOICE_ROLES, VALUE_ROLES, Element, Pixels, Point, Screen

_SCALES = (1, 1.25, 0.8, 1.5, 2 / 3, 1.2, 1.75, 2, 0.5)
_SLACK, _SLACK_SHARE = 10, 0.07  # pixels, and of the distance
_SAME_PICTURE, _LIKE_PICTURE = 0.85, 0.6
_CLEAR_LEAD = 2  # neighbours


@dataclass(frozen=True)
class Found:
    element: Element
    point: Point | None = None
    """Where to act, if that is not on the element."""


@dataclass(frozen=True)
class _Fit:
    """How well a candidate's surroundings agree with the anchor's neighbours."""

    element: Element
    placed: tuple[bool, ...]
    """For each neighbour, nearest first: whether it stands where it did, at one scale for all."""
    present: int
    """How many are anywhere around."""
    scale: float


def find(screen: Screen, anchor: Anchor, values: Mapping[str, str], familiar: Collection[str] = ()) -> Found:
    """`familiar` holds the skeletons of the texts that the routine knows its program by."""
    label, row = fill(anchor.label, values), fill(anchor.row, values)
    name = f'"{label}"' if label else f"the {anchor.role or 'target'}"
    candidates = _candidates(screen, anchor, label)
    if row:
        name += f' beside "{row}"'
        captions = _named(screen.elements, row, lambda e: e.text, exact=bool(names_in(anchor.row)))
        candidates = [e for e in candidates if any(e.box.shares_row(caption.box) for caption in captions)]
    if not candidates:
        raise Surprise(f"{name} is not on the screen")
    places: dict[str, list[Point]] = {}
    for element in wording(screen):
        places.setdefault(skeleton(element.text), []).append(origin(element))
    fits = [_fit(element, anchor, places) for element in candidates]
    fits = sorted((fit for fit in fits if _belongs(fit, anchor, screen, familiar)), key=lambda fit: -sum(fit.placed))
    if not fits:
        raise Surprise(
            f"{name} is not on the screen among the texts that it stood with: {', '.join(anchor.neighbours)}"
        )
    # A value may stand anywhere in a list, so its place cannot choose between two of them.
    by_value = names_in(anchor.label + anchor.row)
    if fits[1:] and (by_value or sum(fits[0].placed) - sum(fits[1].placed) < _CLEAR_LEAD):
        raise Surprise(f"{name} is ambiguous: at {' and '.join(str(list(f.element.box.centre)) for f in fits[:4])}")
    best = fits[0]
    if not anchor.offset:
        return Found(best.element)
    x, y = (round(start + best.scale * step) for start, step in zip(origin(best.element), anchor.offset, strict=True))
    if (there := screen.element_at((x, y))) and there.role in ("button", "icon", "link", *CHOICE_ROLES):
        raise Surprise(f"the empty place near {name} now holds {there}")
    return Found(best.element, (x, y))


def _candidates(screen: Screen, anchor: Anchor, label: str) -> list[Element]:
    exact, elements = bool(names_in(anchor.label)), screen.elements
    if anchor.role in VALUE_ROLES:
        fields = [element for element in elements if element.role in VALUE_ROLES]
        if not label:
            return fields
        beside = (
            control_beside(screen, caption) for caption in _named(wording(screen), label, lambda e: e.text, exact)
        )
        return list(dict.fromkeys([*_named(fields, label, lambda e: e.label, exact), *filter(None, beside)]))
    if anchor.role in CHOICE_ROLES:
        choices = [element for element in elements if element.role in CHOICE_ROLES]
        if not label:
            return choices
        return _named(choices, label, lambda e: e.name, exact) or _boxes_before(screen, label, exact)
    if anchor.role == "icon":
        return _pictured(screen, anchor, label)
    texts = [element for element in elements if element.text and element.role not in VALUE_ROLES]
    if not label:
        return texts
    named = _named(texts, label, lambda e: e.text, exact)
    if not named and not exact:  # a flat button can look like a field
        return _named(elements, label, lambda e: e.text, exact)
    return [element for element in named if element.role == anchor.role] or named


def _boxes_before(screen: Screen, label: str, exact: bool) -> list[Element]:
    """A check box that the parser has left without a name, or taken for an icon."""
    captions = [caption.box for caption in _named(screen.elements, label, lambda e: e.text, exact)]
    square = (e for e in screen.elements if not e.text and abs(e.box.width - e.box.height) <= e.box.height / 4)
    before = [
        e
        for e in square
        if any(e.box.left < c.left and e.box.shares_row(c) and e.box.distance(c) < e.box.height for c in captions)
    ]
    return [e for e in before if e.role in CHOICE_ROLES] or [e for e in before if e.role == "icon"]


def _named(elements: Collection[Element], label: str, said: Callable[[Element], str], exact: bool) -> list[Element]:
    """A row's value has to be spelled `exact`ly, since Müller and Muller may be two customers."""
    spellings: list[Callable[[str], str]] = [plain, lambda text: plain(text).casefold().replace(" ", "")] + [
        skeleton
    ] * (not exact and len(label) > 1)
    for spell in spellings:
        wanted = spell(label)
        if named := [element for element in elements if spell(said(element)) == wanted]:
            return named
    return []


def _pictured(screen: Screen, anchor: Anchor, label: str) -> list[Element]:
    icons = [element for element in screen.elements if element.role == "icon"]
    if not anchor.picture:
        return [icon for icon in icons if icon.name == label]
    try:
        picture = decode_image(base64.b64decode(anchor.picture))[..., 0]
    except (ValueError, InputError):
        raise Surprise("the target's picture is damaged") from None
    likeness = {icon: _likeness(picture, icon, screen.pixels) for icon in icons}
    alike = [i for i in icons if likeness[i] >= (_LIKE_PICTURE if label and i.name == label else _SAME_PICTURE)]
    best = max((likeness[icon] for icon in alike), default=0)
    return [icon for icon in alike if likeness[icon] >= best - 0.05]


def _likeness(picture: Pixels, icon: Element, pixels: Pixels) -> float:
    """At the picture's size, and whether light on dark or dark on light."""
    area, best = cv2.cvtColor(icon.box.grown(5).crop(pixels), cv2.COLOR_RGB2GRAY), 0.0
    for stretch in (1, 0.9, 1.1):  # a box's margin does not scale with its icon
        factor = stretch * max(picture.shape) / max(icon.box.width, icon.box.height, 1)
        size = max(round(area.shape[1] * factor), 1), max(round(area.shape[0] * factor), 1)
        if size[0] >= picture.shape[1] and size[1] >= picture.shape[0] and picture.std() > 1:
            scaled = cv2.resize(area, size, interpolation=cv2.INTER_AREA)
            best = max(best, float(np.abs(cv2.matchTemplate(scaled, picture, cv2.TM_CCOEFF_NORMED)).max()))
    return best


def _fit(element: Element, anchor: Anchor, places: Mapping[str, list[Point]]) -> _Fit:
    x, y = origin(element)
    around = [(offset, places.get(skeleton(text), [])) for text, offset in anchor.neighbours.items()]

    def placed(scale: float) -> tuple[bool, ...]:
        return tuple(
            any(dist(at, (x + scale * dx, y + scale * dy)) <= _SLACK + _SLACK_SHARE * hypot(dx, dy) for at in found)
            for (dx, dy), found in around
        )

    scale = max(_SCALES, key=lambda scale: sum(placed(scale)))
    present = sum(any(dist(at, (x, y)) <= 2 * hypot(*offset) + 500 for at in found) for offset, found in around)
    return _Fit(element, placed(scale), present, scale)


def _belongs(fit: _Fit, anchor: Anchor, screen: Screen, familiar: Collection[str]) -> bool:
    """Whether this is the learned element, and not one like it in another window or another row."""
    known, placed = len(anchor.neighbours), sum(fit.placed)
    if not known:
        return bool(anchor.row or ((anchor.label or anchor.picture) and not anchor.twins))
    if anchor.offset or (anchor.twins and not anchor.row) or not (anchor.label or anchor.picture):
        return any(fit.placed[:1]) and placed >= known / 2  # only its place tells it from others
    if fit.present < known / 2 and placed < 2:
        return False
    if placed >= min(2, known) or anchor.row or names_in(anchor.label):
        return True
    # Rearranged. It has to stand among the program's own texts.
    same_kind = (fit.element.role in VALUE_ROLES) == (anchor.role in VALUE_ROLES)
    own = {*familiar, *map(skeleton, anchor.neighbours)}
    others = (e for e in wording(screen) if e is not fit.element and not any(map(str.isdigit, e.text)))
    others = (e for e in others if skeleton(e.text) != skeleton(anchor.label))
    nearest = sorted(others, key=lambda other: dist(origin(other), origin(fit.element)))[:2]
    return same_kind and any(skeleton(other.text) in own for other in nearest)
