"""The request for one step, built from the steps so far."""

from functools import cache
from importlib.resources import files

from omnitool.agent.situation import Situation
from omnitool.models.base import Message

RECENT_STEPS = 20


@cache
def _system_prompt() -> str:
    return files("omnitool.agent").joinpath("system_prompt.txt").read_text("utf-8")


def build_messages(situation: Situation) -> list[Message]:
    # What changes least comes first, for servers that cache a request's prefix.
    steps, screen = situation.steps, situation.screen
    sections = {"Task": situation.task, **situation.background}
    if situation.offers:
        sections["More actions on this desktop"] = "\n".join(situation.offers.values())
    if situation.memory:
        sections["Your notes"] = "\n".join(situation.memory)
    if plan := next((step.plan for step in reversed(steps) if step.plan), None):
        sections["Your plan"] = "\n".join(f"{number}. {goal}" for number, goal in enumerate(plan, 1))
    if steps:
        sections["So far"] = "\n".join(step.recount() for step in steps[-RECENT_STEPS:])
    title = f"Screen at step {len(steps) + 1} ({screen.box.width}x{screen.box.height}; mark, kind, text, centre)"
    sections[title] = screen.listing() or "No elements were found."
    if situation.advice:
        sections["Note"] = "\n".join(situation.advice)
    text = "\n\n".join(f"# {title}\n{body}" for title, body in sections.items())
    return [Message("system", _system_prompt()), Message("user", text, screen.marked)]


def correction(reply: str, problem: str) -> list[Message]:
    return [
        Message("assistant", reply[-4000:] or "(empty)"),
        Message(
            "user", f"That reply cannot be used, and nothing was done: {problem}. Send the whole JSON object again."
        ),
    ]
