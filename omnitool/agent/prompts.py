"""The request for one step, built from the steps so far."""

import json
from functools import cache
from importlib.resources import files

from omnitool.actions import describe
from omnitool.agent.progress import advice
from omnitool.desktop.guest import About
from omnitool.models.base import Message
from omnitool.runs.step import Step
from omnitool.screen import Screen

RECENT_STEPS = 20


@cache
def _system_prompt() -> str:
    return files("omnitool.agent").joinpath("system_prompt.txt").read_text("utf-8")


def build_messages(task: str, steps: list[Step], screen: Screen, helper: About | None = None) -> list[Message]:
    # What changes least comes first, for servers that cache a request's prefix.
    sections = {"Task": task}
    if offer := _offer(helper):
        sections["More actions on this desktop"] = offer
    if plan := next((step.plan for step in reversed(steps) if step.plan), None):
        sections["Your plan"] = "\n".join(f"{number}. {goal}" for number, goal in enumerate(plan, 1))
    if steps:
        sections["So far"] = "\n".join(map(_recount, steps[-RECENT_STEPS:]))
    title = f"Screen at step {len(steps) + 1} ({screen.box.width}x{screen.box.height}; mark, kind, text, centre)"
    sections[title] = screen.listing() or "No elements were found."
    if note := advice(steps):
        sections["Note"] = note
    text = "\n\n".join(f"# {title}\n{body}" for title, body in sections.items())
    return [Message("system", _system_prompt()), Message("user", text, screen.marked)]


def _offer(helper: About | None) -> str:
    """The actions that need the guest helper. Names from the guest are data, so they stay out of the system prompt."""
    lines = []
    if helper and "open" in helper.abilities:
        lines += [
            '{"action": "open", "name": "..."}',
            f"    Starts a program and waits for its window: one of {json.dumps(helper.programs, ensure_ascii=False)}. "
            f"It takes no command line. The name can also be a document's path within {helper.folder}.",
        ]
    if helper and "switch" in helper.abilities:
        lines += [
            '{"action": "switch", "title": "..."}',
            "    Brings the window whose title holds that text to the front, even if it is minimised.",
        ]
    return "\n".join(lines)


def correction(reply: str, problem: str) -> list[Message]:
    return [
        Message("assistant", reply[-4000:] or "(empty)"),
        Message(
            "user", f"That reply cannot be used, and nothing was done: {problem}. Send the whole JSON object again."
        ),
    ]


def _recount(step: Step) -> str:
    lines = [f"Step {step.number}: {step.reasoning[:1000]}", *(f"  - {effect}" for effect in step.effects)]
    if skipped := step.actions[len(step.effects) :]:
        lines.append(f"  - not run: {'; '.join(map(describe, skipped))}")
    return "\n".join(lines)
