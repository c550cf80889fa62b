"""Deciding one step. It needs no desktop, so another program's loop can call it."""

from collections.abc import Callable, Sequence
from typing import Protocol

from omnitool.actions import Action, Fail
from omnitool.agent.prompts import build_messages, correction
from omnitool.agent.reply import Reply, UnusableReply, read_reply
from omnitool.desktop.guest import About
from omnitool.errors import ModelError
from omnitool.models.base import Model, Usage
from omnitool.runs.step import Step, omnitool_response
from omnitool.screen import Screen

ATTEMPTS = 4
Script = Sequence[Sequence[Action]]


class Decider(Protocol):
    async def decide(self, task: str, steps: list[Step], screen: Screen, helper: About | None = None) -> Step:
        """The next step, with its actions still to be run."""


class ModelDecider:
    def __init__(self, model: Model, on_usage: Callable[[Usage], None] = lambda usage: None) -> None:
        self._model, self._on_usage = model, on_usage

    async def decide(self, task: str, steps: list[Step], screen: Screen, helper: About | None = None) -> Step:
        request = messages = build_messages(task, steps, screen, helper)
        usage, rejected = Usage(), []
        for _ in range(ATTEMPTS):
            completion = await self._model.complete(messages)
            usage += completion.usage
            self._on_usage(completion.usage)
            try:
                if completion.cut_off:
                    raise UnusableReply("it was cut off at the length limit, so keep it shorter")
                reply = read_reply(completion.text)
            except UnusableReply as problem:
                rejected.append(str(problem))
                messages = request + correction(completion.text, str(problem))
            else:
                return _step(steps, reply).model_copy(update={"usage": usage, "rejected_replies": rejected})
        raise ModelError(f"The model gave {ATTEMPTS} unusable replies in a row. The last: {rejected[-1]}")


class ScriptedDecider:
    """Plays fixed batches of actions, one a step, with no model."""

    def __init__(self, batches: Script) -> None:
        self._batches = batches

    async def decide(self, task: str, steps: list[Step], screen: Screen, helper: About | None = None) -> Step:
        if steps and not steps[-1].completed:
            return _step(steps, Reply(actions=[Fail(reason=str(steps[-1].effects[-1]))]))
        return _step(steps, Reply(actions=list(self._batches[len(steps)])))


def _step(earlier: list[Step], reply: Reply) -> Step:
    return Step(
        number=len(earlier) + 1,
        vlm_response_json=omnitool_response(reply.reasoning, reply.actions),
        ledger=reply.ledger if earlier else None,
        plan=reply.plan,
        actions=reply.actions,
    )
