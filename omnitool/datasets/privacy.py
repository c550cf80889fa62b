"""Secrets that a run was not told of: those named now, and whatever was typed into a password field."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from rapidfuzz import fuzz

from omnitool.actions import Type
from omnitool.datasets import legacy
from omnitool.datasets.recorded import LeftOut, Picture, recorded_elements
from omnitool.desktop.changes import is_window_sized
from omnitool.executor.labels import skeleton
from omnitool.executor.masking import MISREAD_SCORE, Masker
from omnitool.executor.secrets import PLACEHOLDER, Secret, Secrets, names_a_password
from omnitool.runs.step import Effect, Run, Step
from omnitool.screen import Box, Screen

_ANY_PASSWORD = Secret("", "")
_BLANK = np.zeros((1, 1, 3), np.uint8)
_NOMINAL = Box(0, 0, 1920, 1080)
_SHORTEST = 3
_DISTINCT_FROM = 6  # a shorter password of another run is likelier to be chance than a leak
_VOCABULARY = {"action", "button", "direction", "keys", "hold", "press"}


def typed_passwords(run: Run) -> Iterator[str]:
    for earlier, step in zip([None, *run.steps], run.steps, strict=False):
        if legacy.is_omnitools(step):
            hints = (legacy.box_content(step), legacy.box_content(earlier or step), step.reasoning)
            texts = [str(step.vlm_response_json.get("value", ""))] * any(map(names_a_password, hints))
        else:
            texts = list(_into_password_fields(run, step))
        # Text with tabs fills several fields, and the password comes last.
        last_pieces = (re.split(r"[\t\n]", text.strip("\t\n"))[-1] for text in texts)
        yield from (text for text in last_pieces if len(text.strip()) >= _SHORTEST and not PLACEHOLDER.search(text))


def _into_password_fields(run: Run, step: Step) -> Iterator[str]:
    if not any(isinstance(action, Type) for action in step.actions):
        return
    size = _NOMINAL
    with suppress(LeftOut):
        size = Picture.load(run.screenshot(step)).box
    screen = Screen(_BLANK, recorded_elements(step.elements, size), _BLANK)
    texts = [text for element in screen.elements for text in (element.text, element.label)]
    asked = any(map(names_a_password, texts + [text for effect in step.effects for text in effect.appeared]))
    fields = [element.box for element in screen.elements if asked and _ANY_PASSWORD.belongs_in(element, screen)]
    untried = [Effect(action="", result="")] * len(step.actions)
    aim: Any = None
    for action, effect in zip(step.actions, step.effects + untried, strict=False):
        aim = getattr(action, "target", None) if getattr(action, "target", None) is not None else aim
        if not isinstance(action, Type):
            continue
        places = [box for box in effect.changed if not is_window_sized(box) and (effect.echo != "shown" or aim is None)]
        if isinstance(aim, int) and aim < len(screen.elements):
            places.append(screen.elements[aim].box)
        elif point := effect.point or (aim if isinstance(aim, tuple) else None):
            places.append(Box.sized(point[0], point[1], 1, 1))
        if (
            any(field.overlaps(place) for field in fields for place in places)
            or (isinstance(aim, str) and names_a_password(aim))
            or (asked and effect.echo == "unreadable")
            or (asked and aim is None and not effect.result and names_a_password(step.reasoning))
        ):
            yield action.text


class Veil:
    """Hides one run's secrets."""

    def __init__(self, run: Run, named: Sequence[Secret], own: Sequence[str], others: Sequence[str]) -> None:
        others = [value for value in others if len(value) >= _DISTINCT_FROM]
        said = "\n".join(_texts(run)) if others else ""
        known = {secret.value for secret in named}
        found = dict.fromkeys(value for value in [*own, *filter(said.__contains__, others)] if value not in known)
        typed = (Secret(f"PASSWORD_{number}", value) for number, value in enumerate(found, 1))
        self.secrets = Secrets([*named, *typed])
        self.masker = Masker(self.secrets)
        self._looks = [(skeleton(s.value), s) for s in self.secrets.by_name.values() if len(s.value) >= _DISTINCT_FROM]

    def hide(self, value: Any) -> Any:
        """Plain data with a placeholder for each secret, also where the parser has misread one."""
        if not self.masker.needed:
            return value
        match value:
            case str():
                return re.sub(r"""[^\s"]{5,}""", self._unless_misread, self.secrets.scrub(value))
            case list() | tuple():
                return [self.hide(item) for item in value]
            case dict():
                return {key: item if key in _VOCABULARY else self.hide(item) for key, item in value.items()}
        return value

    def _unless_misread(self, match: re.Match[str]) -> str:
        word = match[0].strip(":,.")
        if PLACEHOLDER.search(word) or (word.isalpha() and word[1:].islower()):  # "Password" beside "password1"
            return match[0]
        alike = (secret for look, secret in self._looks if fuzz.ratio(look, skeleton(word)) >= MISREAD_SCORE)
        return secret.placeholder if (secret := next(alike, None)) else match[0]


def _texts(run: Run) -> Iterator[str]:
    yield from (run.task, *run.plan, *run.context.values())
    for step in run.steps:
        yield from (step.screen_info, step.reasoning, str(step.vlm_response_json.get("value")), *step.messages)
        yield from (action.text for action in step.actions if isinstance(action, Type))
