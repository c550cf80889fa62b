"""What each kind of set takes from a step. Every column has one type and is never null, as `datasets` needs."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from omnitool.actions import Click, Deed, Done, Drag, Hover, Type
from omnitool.agent.briefing import LATER_MESSAGES, memory
from omnitool.agent.progress import advice
from omnitool.agent.prompts import default_request
from omnitool.agent.situation import Situation
from omnitool.datasets.moments import Moment
from omnitool.datasets.recorded import LeftOut, Picture, recorded_elements
from omnitool.errors import quoted
from omnitool.executor.labels import caption_of
from omnitool.executor.secrets import PLACEHOLDER
from omnitool.runs.step import PLAY_TASK, Effect, Run, Step
from omnitool.screen import ROLES, VALUE_ROLES, Box, Element, Screen

_OFFERS = {"open": "name", "switch": "title", "code": "task"}
_TOOK_FOCUS = "the caret was placed"


@dataclass(frozen=True)
class Example:
    picture: Picture
    columns: dict[str, Any]
    identity: object
    """The same for duplicates."""


Maker = Callable[[Moment], Iterator[Example | LeftOut]]


def chat(moment: Moment) -> Iterator[Example]:
    """The request that the agent builds for this step, and the reply that was given."""
    step, hide = moment.step, moment.veil.hide
    if moment.run.task.startswith(PLAY_TASK):
        raise LeftOut("played by a routine")  # its values are not in the request, so a model would learn to invent them
    effect = _effect_of_batch(step)
    reply = {
        "ledger": step.ledger and step.ledger.model_dump(exclude_defaults=True),
        "reasoning": step.reasoning,
        "plan": step.plan,
        "actions": [{"action": a.action} | a.model_dump(mode="json", exclude_defaults=True) for a in step.actions],
    }
    reply = hide({name: value for name, value in reply.items() if value})
    system, user = default_request(_situation(moment, reply["actions"]))
    messages = [
        {"role": "system", "content": [_text(system)]},
        {"role": "user", "content": [_text(hide(user)), {"type": "image"}]},
        {"role": "assistant", "content": [_text(json.dumps(reply, ensure_ascii=False))]},
    ]
    identity = task_of(moment.run), _look(moment), reply["actions"]
    yield Example(moment.marked(), {"messages": messages, "effect": effect}, identity)


def grounding(moment: Moment) -> Iterator[Example | LeftOut]:
    """A name, and the place where acting on it did something."""
    for index, (action, effect) in enumerate(moment.step.tried):
        if isinstance(action, Click | Hover | Drag | Type) and action.target is not None:
            try:
                yield _grounded(moment, index, action, effect)
            except LeftOut as reason:
                yield reason


def detection(moment: Moment) -> Iterator[Example]:
    """The parser's boxes, which are as good on a step that did nothing."""
    screen = moment.screen
    boxed = [(e, box) for e in screen.elements if e.role in ROLES and (box := e.box.intersection(screen.box)).area]
    if not boxed:
        raise LeftOut("no elements")
    objects = {
        "bbox": [[box.left, box.top, box.width, box.height] for _, box in boxed],
        "category": [ROLES.index(element.role) + 1 for element, _ in boxed],
        "text": moment.veil.hide([element.text or element.name for element, _ in boxed]),
    }
    yield Example(moment.picture, {"objects": objects}, _look(moment))


MAKERS: dict[str, Maker] = {"chat": chat, "grounding": grounding, "coco": detection}


def task_of(run: Run) -> str:
    """OmniTool keeps only the plan."""
    return run.task or "\n".join(run.plan)


def _effect_of_batch(step: Step) -> str:
    if not step.actions:
        raise LeftOut("no usable action")
    if any(effect.unknown for effect in step.effects):
        raise LeftOut("effect unknown")
    if not step.completed:
        raise LeftOut("stopped or refused")
    if not all(check.met for check in step.checks):
        raise LeftOut("claimed done too early")
    deeds = [effect for action, effect in zip(step.actions, step.effects, strict=True) if isinstance(action, Deed)]
    if any(map(_did_something, deeds)) or (not deeds and any(effect.changed for effect in step.effects)):
        return "changed"
    if deeds or all(action.action in ("wait", "expect") for action in step.actions):
        raise LeftOut("no effect")
    return "done" if isinstance(step.actions[-1], Done) else "no input"


def _did_something(effect: Effect) -> bool:
    return bool(effect.changed or effect.code) or _TOOK_FOCUS in effect.result


def _situation(moment: Moment, actions: list[dict[str, Any]]) -> Situation:
    run, steps = moment.run, moment.earlier
    said = [message for step in (*steps, moment.step) for message in step.messages]
    names = dict.fromkeys(match[0] for match in PLACEHOLDER.finditer(json.dumps(actions)))
    background = run.context | {
        "Secrets": "\n".join(f"Type {name}, and the real value is typed. You never see it." for name in names),
        LATER_MESSAGES: "\n".join(map(quoted, said)),
    }
    # What the desktop offered is not recorded, but a verb that was used was offered.
    used: set[str] = {action.action for step in run.steps for action in step.actions}
    offers = {verb: json.dumps({"action": verb, field: "..."}) for verb, field in _OFFERS.items() if verb in used}
    titled = {title: text for title, text in background.items() if text}
    return Situation(task_of(run), steps, moment.screen, offers, titled, memory(steps), advice(steps[-50:]))


def _grounded(moment: Moment, index: int, action: Click | Hover | Drag | Type, effect: Effect) -> Example:
    step, screen, point = moment.step, moment.screen, effect.point
    if effect.surprise or effect.unknown or not point:
        raise LeftOut("stopped or refused" if effect.surprise else "effect unknown")
    if not _did_something(effect):
        raise LeftOut("no effect")
    as_seen = not any(earlier.changed for earlier in step.effects[:index])
    if effect.before and effect.before != moment.run.screenshot(step).name:
        picture, as_seen = moment.frame(effect.before), False
    elif effect.before or as_seen:
        picture, as_seen = moment.picture, True
    else:
        raise LeftOut("picture missing")
    if not picture.box.holds(point):
        raise LeftOut("picture damaged")
    under = screen.element_at(point) if as_seen else None
    element = recorded_elements([effect.target], picture.box)[0] if effect.target else under
    marked = screen.elements[action.target : action.target + 1] if isinstance(action.target, int) else ()
    name = action.target if isinstance(action.target, str) else _name(next(iter(marked), under), screen)
    box = element.box.intersection(picture.box) if element else Box.sized(*point, 1, 1)
    columns = {
        "instruction": moment.veil.hide(name),
        "role": element.role if element else "",
        "action": action.action,
        "point": list(point),
        "bbox": list(box),
        "effect": "changed" if effect.changed else "focused",
    }
    return Example(picture, columns, (_look(moment) if as_seen else picture.key, name))


def _name(element: Element | None, screen: Screen) -> str:
    def called(element: Element) -> str:
        return (
            caption_of(element, screen).rstrip(":：") if element.role in VALUE_ROLES else element.text or element.name
        )

    if not element or not (name := called(element)):
        raise LeftOut("target has no name")
    if sum(other.role == element.role and called(other) == name for other in screen.elements) > 1:
        raise LeftOut("name fits several elements")
    return name


def _look(moment: Moment) -> str:
    """A fingerprint overlooks the clock."""
    return moment.step.fingerprint or moment.picture.key


def _text(text: str) -> dict[str, str]:
    return {"type": "text", "text": text}
