"""Checks each configured model, on pictures drawn here: no screen leaves the machine."""

import asyncio
import math
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import replace
from time import monotonic

import numpy as np
from PIL import Image, ImageDraw

from omnitool.agent.decide import decider_for
from omnitool.agent.situation import Situation
from omnitool.doctor.finding import Finding
from omnitool.errors import OmnitoolError, one_line
from omnitool.models.adapter import Adapter
from omnitool.models.base import UnusableReply
from omnitool.models.connect import choose_model, open_adapter
from omnitool.models.discovery import NoModel
from omnitool.models.endpoint import Endpoint, cast_of
from omnitool.models.locating import question, read_place
from omnitool.models.space import Space
from omnitool.models.structured import NoUsableReply
from omnitool.screen import Box, Element, Pixels, Point, Screen
from omnitool.settings import Settings
from omnitool.settings.model import SPACES

_SIZE, _RADIUS = (1280, 720), 28
_TARGETS = ((1090, 170), (260, 590))
"""Far from the diagonal and from the origin, so that no two spaces give the same numbers."""


async def check_models(settings: Settings) -> AsyncIterator[Finding]:
    """For each model: whether it can take a step, and where its points land. It makes three small calls to each."""
    try:
        cast = cast_of(await asyncio.to_thread(choose_model, settings))
    except OmnitoolError as error:
        yield Finding("model", None if isinstance(error, NoModel) else False, str(error))
        return
    roles = ["model", *["fallback"] * (len(cast.chain) - 1), *["ensemble"] * len(cast.voters), "ground"]
    for role, endpoint in zip(roles, cast.everyone, strict=False):
        for finding in await _check(role, endpoint):
            yield finding


async def _check(role: str, endpoint: Endpoint) -> list[Finding]:
    findings = []
    name = "coordinates" if role == "model" else f"{role} coordinates"
    try:
        async with open_adapter(endpoint) as model:
            if role in ("model", "fallback"):
                findings.append(await _take_a_step(role, model))
            findings.append(Finding(name, *await _point(role, model)))
    except OmnitoolError as error:
        findings.append(Finding(name if findings else role, False, f"{endpoint}: {error}"))
    return findings


async def _take_a_step(role: str, model: Adapter) -> Finding:
    endpoint, pixels, began = model.endpoint, _picture(_TARGETS[0]), monotonic()
    disc = Element("icon", Box(*_TARGETS[0], *_TARGETS[0]).grown(_RADIUS), name="red circle")
    try:
        step = await decider_for(model).decide(Situation("Click the red circle.", [], Screen(pixels, (disc,), pixels)))
    except NoUsableReply as error:
        return Finding(role, False, f"{endpoint} answers, but not with actions. {error}")
    cost = "an unknown cost" if step.usage.cost is None else f"${step.usage.cost:.4f}"
    how = f"{endpoint.pointing}{', from text alone' * model.blind}"
    return Finding(role, True, f"{endpoint} took a step ({how}) in {monotonic() - began:.1f} s, at {cost}.")


async def _point(role: str, model: Adapter) -> tuple[bool | None, str]:
    endpoint, declared = model.endpoint, model.endpoint.space(_SIZE)
    by_marks = endpoint.pointing == "marks"
    places, texts = [], []
    for target in () if model.blind else _TARGETS:
        texts.append((await model.complete(question(model, _picture(target), "the red circle"))).text)
        with suppress(UnusableReply):
            places.append(read_place(texts[-1]))
    if model.blind:
        return None if by_marks else False, f"{endpoint} takes no pictures, and can only use the list of elements."
    if _hits(declared, places):
        return True, f"{endpoint} hit both targets, in the space {declared.name!r}."
    for name in (*SPACES, "1920x1080", "{}x{}".format(*_SIZE)):
        if _hits(replace(declared, name=name), places):
            flag = {"model": "--coordinates", "ground": "--ground-coordinates"}.get(role)
            remedy = f"Add {flag} {name}." if flag else "It can only be used as the main or the grounding model."
            called = "0-1000" if name == "1000" else name
            return False, f"{endpoint} answers in {called} coordinates, but is set to {declared.name}. {remedy}"
    said = one_line("; ".join(text[-80:] for text in texts))
    remedy = "It can still point at marks." if by_marks else "Use --pointing marks, or another model."
    wanted = " and ".join(str(declared.show(target)) for target in _TARGETS)
    return None if by_marks else False, f"{endpoint} missed the targets at {wanted}, with: {said}. {remedy}"


def _hits(space: Space, places: list[tuple[float, float] | None]) -> bool:
    try:
        return all(math.dist(space.point(at), target) <= _RADIUS for at, target in zip(places, _TARGETS, strict=True))
    except (UnusableReply, ValueError):
        return False


def _picture(target: Point) -> Pixels:
    picture = Image.new("RGB", _SIZE, "white")
    ImageDraw.Draw(picture).circle(target, _RADIUS, "red")
    return np.asarray(picture)
