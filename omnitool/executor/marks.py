"""Finding an element of an earlier screen again, as that same element."""

import re

import cv2
from rapidfuzz import fuzz

from omnitool.screen import CHOICE_ROLES, VALUE_ROLES, Box, Element, Screen
from omnitool.settings import tuned

_NEIGHBOURS = 3
_DRIFT = 4  # pixels by which a box may differ between two parses


def landmarks(element: Element, seen: Screen, strict: bool) -> list[Element]:
    """The texts that must still stand around an element.

    One of several look-alikes, such as a row's Delete button, is known by its row. With `strict`, any element is
    also known by its nearest texts, so that one dialog's OK is not taken for the next one's.
    """
    texts = [other for other in seen.elements if other.is_words and other is not element]
    texts.sort(key=lambda other: other.box.distance(element.box))
    found = texts[:_NEIGHBOURS] if strict else []
    if _twins(element, seen):
        row = [other for other in texts if other.box.shares_row(element.box)]
        found += [other for other in row if not _twins(other, seen)][:1]
    return found


def find_again(element: Element, seen: Screen, now: Screen, strict: bool) -> Element | None:
    around = landmarks(element, seen, strict)
    has_twins = _twins(element, seen)

    def same(candidate: Element) -> bool:
        dx, dy = (new - old for new, old in zip(candidate.box.centre, element.box.centre, strict=True))
        exact = around[-1:] if has_twins else []
        return all(_still_there(other, other.box.moved(dx, dy), now, other in exact) for other in around)

    matches = [other for other in now.elements if _alike(element, seen, other, now) and same(other)]
    if in_place := [other for other in matches if other.box.holds(element.box.centre)]:
        return in_place[0]
    # With nothing to tell twins apart, the one that is left may be the other one.
    return matches[0] if len(matches) == 1 and (around or not has_twins) else None


def _twins(element: Element, screen: Screen) -> bool:
    return any(other is not element and _alike(element, screen, other, screen) for other in screen.elements)


def _alike(old: Element, seen: Screen, new: Element, now: Screen) -> bool:
    same_width = abs(old.box.width - new.box.width) <= 2 * _DRIFT
    same_size = same_width and abs(old.box.height - new.box.height) <= _DRIFT
    if old.role in VALUE_ROLES and new.role in VALUE_ROLES:
        return same_size  # whatever has been typed into it
    if old.text:
        # A flat button gains a frame under the pointer, but a display never turns into a key.
        return (
            old.text == new.text
            and ((old.role in VALUE_ROLES) == (new.role in VALUE_ROLES))
            and (old.role == new.role or same_width or old.box.holds(new.box.centre))
        )
    if not same_size or new.text:
        return False
    if old.role == new.role and old.role in CHOICE_ROLES:
        return old.name == new.name  # ticked or not
    # Correlation overlooks the highlight that the pointer brings.
    picture = old.box.grown(-1).crop(seen.pixels)
    area = new.box.grown(_DRIFT).crop(now.pixels)
    fits = picture.size and Box.of(area).covers(Box.of(picture))
    return bool(fits and cv2.matchTemplate(area, picture, cv2.TM_CCOEFF_NORMED).max() >= tuned.value("icon_match"))


def _still_there(landmark: Element, place: Box, now: Screen, exact: bool) -> bool:
    texts = [other.text for other in now.elements if other.box.overlaps(place)]
    if exact:
        return landmark.text in texts
    # A clock or a counter nearby is still the same neighbour.
    wording = re.sub(r"\d+", "0", landmark.text)
    return any(fuzz.ratio(wording, re.sub(r"\d+", "0", text)) >= tuned.value("neighbour_match") for text in texts)
