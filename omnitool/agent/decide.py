"""Deciding one step. It needs no desktop, so another program's loop can call it."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Protocol

from omnitool.actions import Action, Fail
from omnitool.agent.prompts import build_messages, correction
from omnitool.agent.reply import Reply, UnusableReply, read_reply
from omnitool.agent.situation import Situation
from omnitool.errors import ModelError
from omnitool.models.base import Meter, Model, Usage
from omnitool.models.connect import open_model
from omnitool.runs.step import Step, omnitool_response
from omnitool.settings import Settings

ATTEMPTS = 4
Script = Sequence[Sequence[Action]]


class Decider(Protocol):
    @property
    def model(self) -> Model | None:
        """For calls beside the steps: reflection, judging and the code agent."""

    async def decide(self, situation: Situation) -> Step:
        """The next step, with its actions still to be run. Its coordinates are the desktop's own."""


@asynccontextmanager
async def open_decider(
    settings: Settings, meter: Meter | None = None, script: Script | None = None
) -> AsyncIterator[Decider]:
    if script is not None:
        yield ScriptedDecider(script)
        return
    async with open_model(settings, meter) as model:
        yield ModelDecider(model)


class ModelDecider:
    def __init__(self, model: Model) -> None:
        self.model = model

    async def decide(self, situation: Situation) -> Step:
        request = messages = build_messages(situation)
        usage, rejected = Usage(), []
        for _ in range(ATTEMPTS):
            completion = await self.model.complete(messages)
            usage += completion.usage
            try:
                if completion.cut_off:
                    raise UnusableReply("it was cut off at the length limit, so keep it shorter")
                reply = read_reply(completion.text)
            except UnusableReply as problem:
                rejected.append(str(problem))
                messages = request + correction(completion.text, str(problem))
            else:
                return _step(situation.steps, reply).model_copy(update={"usage": usage, "rejected_replies": rejected})
        raise ModelError(f"The model gave {ATTEMPTS} unusable replies in a row. The last: {rejected[-1]}")


class ScriptedDecider:
    """Plays fixed batches of actions, one a step, with no model."""

    model = None

    def __init__(self, batches: Script) -> None:
        self._batches = iter(batches)

    async def decide(self, situation: Situation) -> Step:
        steps = situation.steps
        if (steps and not steps[-1].completed) or not (batch := next(self._batches, None)):
            reason = (
                steps[-1].recount().splitlines()[-1].removeprefix("  - ")
                if steps[-1].completed
                else steps[-1].effects[-1]
            )
            return _step(steps, Reply(actions=[Fail(reason=str(reason))]))
        return _step(steps, Reply(actions=list(batch)))


def _step(earlier: Sequence[Step], reply: Reply) -> Step:
    return Step(
        number=len(earlier) + 1,
        vlm_response_json=omnitool_response(reply.reasoning, reply.actions),
        ledger=reply.ledger if earlier else None,
        plan=reply.plan,
        actions=reply.actions,
    )
