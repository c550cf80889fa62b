"""Asks a model where something is, in the conventions of UI-TARS, Qwen-VL and Gemini. Nothing is evaluated."""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

from omnitool.models.adapter import Adapter
from omnitool.models.base import Message, UnusableReply, Usage
from omnitool.models.loose_json import without_thinking
from omnitool.models.pictures import size_of
from omnitool.models.structured import insist
from omnitool.models.team import majority, poll
from omnitool.screen import Pixels, Point

_NUMBER = r"-?\d{1,6}(?:\.\d{1,20})?"
_PLACE = re.compile(
    rf"[(\[>]\s*({_NUMBER}(?:[,\s]+{_NUMBER}){{1,3}})\s*[)\]<]"
    rf"|\bx\d?\W{{1,4}}?({_NUMBER}\W{{1,8}}y\d?\W{{1,4}}?{_NUMBER})"
    rf"|^({_NUMBER}[,\s]+{_NUMBER})$",
    re.IGNORECASE,
)
_ABSENT = re.compile(r"\b(none|null|not (visible|found|present))\b|^\W*\[\s*\]\W*$", re.IGNORECASE)
_DENIAL = re.compile(r"^none\b|(\bnot|n't) (be )?(visible|found|present|find|see|locate)\b|cannot", re.IGNORECASE)
"""A point beside these words is a guess."""
_SAME_PLACE = 0.012
"""Of the screen's diagonal: 26 pixels at 1080p."""


class Located(NamedTuple):
    point: Point | None
    """None if it is not there, or if the voters do not agree."""
    usage: Usage
    votes: int = 1


def read_place(text: str) -> tuple[float, float] | None:
    """A point, or the middle of a box, in the model's own space and order. None if it says that there is none."""
    text = without_thinking(text)[-4000:].rpartition("Action:")[2].strip()
    found = ("".join(groups) for groups in _PLACE.findall(text))
    places = list(dict.fromkeys(tuple(map(float, re.findall(rf"(?<![yY\d.]){_NUMBER}", each))) for each in found))
    if len(places) == 2 and re.search(r"\)\s*,\s*\(", text):  # Qwen2-VL's box: (x1,y1),(x2,y2)
        places = [places[0] + places[1]]
    if not places and _ABSENT.search(text):
        return None
    if len(places) != 1 or len(places[0]) not in (2, 4) or _DENIAL.search(re.sub(r'"[^"]*"', "", text)):
        raise UnusableReply("it has to hold one point, or the word none")
    (place,) = places
    if place[0] > place[-2] or place[1] > place[-1]:  # two guesses, or a corner and a size
        raise UnusableReply("it has to hold one point")
    return (place[0] + place[-2]) / 2, (place[1] + place[-1]) / 2


def question(model: Adapter, pixels: Pixels, description: str) -> list[Message]:
    space = model.endpoint.space(size_of(pixels))
    text = (
        f"Find this on the screenshot: {description}\n"
        f"Output only the point at its centre, as {space}. If it is not there, output none."
    )
    return [Message("user", text, pixels)]


async def locate(models: Sequence[Adapter], pixels: Pixels, description: str) -> Located:
    """Of several, the answer nearest to the middle of those that agree: a mean could fall between two buttons."""
    answers = await poll([_locate(model, pixels, description) for model in models])
    usage, reach = sum((answer.usage for answer in answers), Usage()), _SAME_PLACE * math.hypot(*size_of(pixels))
    points = [answer.point for answer in answers if answer.point]
    agreed = majority(points, len(models), lambda one, other: math.dist(one, other) <= reach)
    best = min(agreed, key=lambda point: sum(math.dist(point, other) for other in agreed), default=None)
    return Located(best, usage, len(agreed))


async def _locate(model: Adapter, pixels: Pixels, description: str) -> Located:
    async def read(text: str) -> Point | None:
        model.require_sight()
        place = read_place(text)
        return model.endpoint.space(size_of(pixels)).point(place) if place else None

    answer = await insist(model, question(model, pixels, description), read)
    return Located(answer.value, answer.usage)
