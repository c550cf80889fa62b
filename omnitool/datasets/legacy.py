"""OmniTool's steps in our terms. It records neither boxes nor effects, so both are worked out from its screenshots."""

import re
from contextlib import suppress
from typing import Any

from pydantic import TypeAdapter, ValidationError

from omnitool.actions import Action, Done, Target, Wait, describe
from omnitool.desktop.changes import changed_regions
from omnitool.executor.effects import largest, where
from omnitool.runs.step import Effect, Run, Step
from omnitool.screen import Box, Pixels, Point, Screen

_VERBS: dict[str, dict[str, Any]] = {
    "left_click": {"action": "click"},
    "right_click": {"action": "click", "button": "right"},
    "double_click": {"action": "click", "count": 2},
    "hover": {"action": "hover"},
    "type": {"action": "type", "enter": True},  # its `type` always ends with Enter
    "scroll_up": {"action": "scroll", "direction": "up"},
    "scroll_down": {"action": "scroll", "direction": "down"},
    "wait": {"action": "wait", "seconds": 1},
}
_ACTION: TypeAdapter[Action] = TypeAdapter(Action)
_POINTER = 40  # it draws the pointer into each screenshot
_CLOCK = (0.85, 0.93, 1, 1)  # the end of the taskbar


def is_omnitools(step: Step) -> bool:
    return not step.actions and "Next Action" in step.vlm_response_json


def last_task(run: Run) -> list[Step]:
    """A second task adds its lines to the first one's, and overwrites its screenshots."""
    names = [run.screenshot(step) for step in run.steps]
    starts = [index for index, step in enumerate(run.steps) if is_omnitools(step) and names[index] == names[0]]
    return run.steps[max(starts, default=0) :]


def verb(step: Step) -> str:
    """A description may follow it, as in "left_click, open the menu"."""
    return re.split(r"\W", str(step.vlm_response_json.get("Next Action")).strip().lower())[0]


def box_content(step: Step) -> str:
    mark = re.escape(str(step.vlm_response_json.get("Box ID")))
    line = re.search(rf"^ID: {mark}, \w+: (.*)$", step.screen_info, re.MULTILINE)
    return line[1].strip() if line else ""


def translate(step: Step, screen: Screen, after: Pixels | None, earlier: Step | None) -> Step:
    """The step with an action on our own parse of its screen, and that action's effect. It may end up with neither."""
    point = _point(step)
    element = screen.element_at(point) if point else None
    if not (action := _action(step, screen.elements.index(element) if element else point or box_content(step))):
        return step
    effect = Effect(action=describe(action, str(element) if element else None), result="", point=point)
    if after is not None:
        pointers = [Box(*at, *at).grown(_POINTER) for at in (point, earlier and _point(earlier)) if at]
        noise = [Box.from_fractions(_CLOCK, screen.box), *pointers]
        regions = changed_regions(screen.pixels, after)
        effect.changed = largest([region for region in regions if not any(box.covers(region) for box in noise)])
        effect.result = where(effect.changed)
    elif not isinstance(action, Done | Wait):
        effect.result, effect.unknown = "its result was not recorded", True
    return step.model_copy(update={"actions": [action], "effects": [effect]})


def _action(step: Step, target: Target) -> Action | None:
    if verb(step) == "none":  # also its word for giving up, and for needing a login
        satisfied = step.ledger and step.ledger.is_request_satisfied
        return Done(answer=satisfied.reason) if satisfied and satisfied.answer else None
    fields = _VERBS.get(verb(step), {})
    fields = fields | ({"target": target} if target != "" and verb(step) != "wait" else {})
    fields = fields | ({"text": step.vlm_response_json.get("value")} if verb(step) == "type" else {})
    with suppress(ValidationError):
        return _ACTION.validate_python(fields)
    return None


def _point(step: Step) -> Point | None:
    match step.vlm_response_json.get("box_centroid_coordinate"):
        case [int() as x, int() as y]:
            return x, y
    return None
