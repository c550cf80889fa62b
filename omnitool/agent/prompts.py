"""The request for one step. What changes least comes first, for providers that cache a request's prefix."""

from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from string import Template

from omnitool.agent.history import history
from omnitool.agent.situation import Situation
from omnitool.models.base import Message
from omnitool.models.endpoint import Endpoint
from omnitool.models.pictures import size_of
from omnitool.models.presets import PRESETS
from omnitool.models.space import Space
from omnitool.screen import Pixels, Screen
from omnitool.settings.model import ModelSettings

_LONGEST_ELEMENT = 300
_MARKED = """a screenshot on which elements are boxed and numbered, and a list of those marks. The list, with its \
kinds, icon names and states, is read from the pixels and can be wrong or incomplete, so trust the picture."""
_LISTED = """a numbered list of its elements, called marks. The list, with its kinds, icon names and states, is read \
from the pixels and can be wrong or incomplete."""
_ORCHESTRATED = """{"ledger": {
   "is_request_satisfied": {"reason": "...", "answer": false},
   "is_in_loop": {"reason": "...", "answer": false},
   "is_progress_being_made": {"reason": "...", "answer": true},
   "instruction_or_question": {"reason": "...", "answer": "what to do next"}},
 "reasoning": "what you see and what you will do, in a sentence or two",
 "plan": ["first goal", "second goal"],
 "plan_step": 1,
 "actions": [...]}

- "ledger" judges the screen as it is now, before this reply's actions. Keep each reason to a few words. On step 1 \
it is null.
- Give "plan" on step 1, and later only to replace it; otherwise it is []. "plan_step" is the goal that these \
actions work on, from 1."""
_PLAIN = """{"reasoning": "what you see and what you will do, in a sentence or two", "actions": [...]}
"""
_ZOOM = """{"action": "zoom", "region": [four numbers: the top left corner, then the bottom right]}
    Shows that part enlarged in the next turn, to read small print. Points still refer to the whole screenshot.
"""
_MARK = """- a mark's number on this screen, such as 12. It is best for anything you can see, and follows its element \
if that moves. "7" is a label; 7 is a mark."""
_LABEL = """- a label: the whole text of a button, menu item or file, or a field's caption, such as "Save". It is \
looked up when its turn comes, so it can name something that an earlier action of the batch brings up."""
_POINT = "- a point, in the coordinates that the screen's heading gives, for a place that is on this screenshot."
_DESCRIPTION = """- a description that fits one thing only, such as "the red pin left of the lake", for what has no \
label. Another model finds it on this screenshot, so only the first action of a batch can use one."""


@cache
def _system_prompt(marks: bool, pictured: bool, orchestrated: bool, grounded: bool) -> str:
    template = Template(files("omnitool.agent").joinpath("system_prompt.txt").read_text("utf-8"))
    return template.substitute(
        screen=(_MARKED if pictured else _LISTED) if marks else "a screenshot.",
        reply=_ORCHESTRATED if orchestrated else _PLAIN,
        zoom=_ZOOM * pictured,
        targets="\n".join([*[_MARK] * marks, _LABEL, _DESCRIPTION if grounded else _POINT]),
    )


def sections(titled: Mapping[str, str]) -> str:
    return "\n\n".join(f"# {title}\n{body}" for title, body in titled.items() if body)


def latest(situation: Situation) -> dict[str, str]:
    """The notes and the plan."""
    plan = next((step.plan for step in reversed(situation.steps) if step.plan), [])
    goals = "\n".join(f"{number}. {goal}" for number, goal in enumerate(plan, 1))
    return {"Your notes": "\n".join(situation.memory), "Your plan": goals}


def build_messages(
    situation: Situation, endpoint: Endpoint, grounded: bool = False, pictures: Sequence[tuple[str, Pixels]] = ()
) -> list[Message]:
    """`pictures` are earlier screens and enlargements, each with its caption."""
    screen, options, marks = situation.screen, endpoint.options, endpoint.pointing == "marks"
    space = endpoint.space(size_of(screen.pixels))
    system = _system_prompt(marks, options.screenshots > 0, options.mode == "orchestrated", grounded)
    offers = {"More actions on this desktop": "\n".join(situation.offers.values())}
    opening = sections({"Task": situation.task, **situation.background, **offers})
    past = history(situation.steps, space)
    title = f"Screen at step {len(situation.steps) + 1} ({'mark, kind, text, centre; ' * marks}a point is {space})"
    shown = _listing(screen, space) if marks else "See the screenshot."
    now = sections(latest(situation) | {title: shown, "Note": "\n".join(situation.advice)})
    return [
        Message("system", system, stable=True),
        Message("user", f"{opening}\n", stable=True),
        *(Message("user", text, stable=number == len(past)) for number, text in enumerate(past, 1)),
        *(Message("user", f"\n# {caption}", pixels) for caption, pixels in pictures),
        Message("user", f"\n{now}", (screen.marked if marks else screen.pixels) if options.screenshots else None),
    ]


def default_request(situation: Situation) -> tuple[str, str]:
    """The system and the user text that a `compatible` server gets with default settings, beside the marked screen."""
    system, *rest = build_messages(situation, Endpoint(PRESETS["compatible"], "", "", None, "", ModelSettings()))
    return system.text, "\n".join(message.text for message in rest)


def _listing(screen: Screen, space: Space) -> str:
    lines = []
    for mark, element in enumerate(screen.elements):
        words = text if len(text := str(element)) <= _LONGEST_ELEMENT else f'{text[:_LONGEST_ELEMENT]}…"'
        lines.append(f"{mark} {words} {space.show(element.box.centre)}")
    return "\n".join(lines) or "No elements were found."
