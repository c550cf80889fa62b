"""Gathers the situation for one step from the run so far."""

from collections.abc import Sequence

from omnitool.actions import Note, Read
from omnitool.agent.progress import STALLS_TO_REFLECT, advice, stalls
from omnitool.agent.situation import Situation
from omnitool.desktop.guest import About
from omnitool.errors import quoted
from omnitool.executor.executor import Executor
from omnitool.executor.eyes import Sight
from omnitool.executor.secrets import Secret
from omnitool.runs.step import Run, Step
from omnitool.settings import Settings

LATER_MESSAGES = "Later messages from the user, which win over the task"


def brief(
    run: Run, settings: Settings, executor: Executor, sight: Sight, messages: list[str], reflection: str
) -> Situation:
    said = [message for step in run.steps for message in step.messages] + messages
    background = run.context | {
        "The task counts as done only if": _criteria(settings),
        "Secrets": "\n".join(map(_secret, executor.oversight.secrets.by_name.values())),
        "The user forbids": ", ".join(settings.forbid),
        LATER_MESSAGES: "\n".join(map(quoted, said)),
        "Notices": "\n".join(run.notices),
    }
    hints = advice(run.steps)
    if reflection:
        hints.append(f"A reviewer says: {reflection}")
    if stalls(run.steps) >= STALLS_TO_REFLECT:
        hints.append('The last steps made no progress. Give a new "plan" that takes another way, or fail.')
    if messages:
        hints.append("The user has just sent a message.")
    titled = {title: text for title, text in background.items() if text}
    return Situation(
        run.task, run.steps, sight.screen, _offers(sight.helper, executor), titled, memory(run.steps), hints
    )


def _offers(helper: About | None, executor: Executor) -> dict[str, str]:
    offers = {}
    if helper and "open" in helper.abilities:
        offers["open"] = (
            '{"action": "open", "name": "..."}\n'
            f"    Starts a program and waits for its window: one of {quoted(helper.programs)}. "
            f"It takes no command line. The name can also be a document's path within {helper.folder}."
        )
    if helper and "switch" in helper.abilities:
        offers["switch"] = (
            '{"action": "switch", "title": "..."}\n'
            "    Brings the window whose title holds that text to the front, even if it is minimised."
        )
    if executor.coding:
        offers["code"] = (
            '{"action": "code", "task": "..."}\n'
            "    Hands work on files or data to a programmer on this machine, who also gets the user's task. Use it "
            "for bulk work, and check its result on the screen. An open program does not see its file change."
        )
    return offers


def _criteria(settings: Settings) -> str:
    lines = [f"{quoted(text)} is on the final screen" for text in settings.expect]
    lines += [f"{quoted(text)} is not on the final screen" for text in settings.expect_not]
    return "\n".join([*lines, *settings.check])


def _secret(secret: Secret) -> str:
    field = f"the field {quoted(secret.label)}" if secret.label else "a password field"
    return f"Type {secret.placeholder}, with {field} as the target, and the real value is typed. You never see it."


def memory(steps: Sequence[Step]) -> list[str]:
    """The notes taken and the latest of each value read."""
    tried = [pair for step in steps for pair in step.tried]
    notes = dict.fromkeys(action.text for action, _ in tried if isinstance(action, Note))
    values = {a.name: effect.value for a, effect in tried if isinstance(a, Read) and effect.value is not None}
    return [*notes, *(f"{name} = {quoted(value)}" for name, value in values.items())]
