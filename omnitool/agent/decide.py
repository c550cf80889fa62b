"""Deciding one step. It needs no desktop, so another program's loop can call it."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Protocol

from omnitool.actions import Action, Fail
from omnitool.agent.native.claude import ClaudeDecider
from omnitool.agent.native.gpt import GptDecider
from omnitool.agent.prompted import PromptedDecider
from omnitool.agent.reply import Reply
from omnitool.agent.situation import Situation
from omnitool.models.adapter import Adapter
from omnitool.models.anthropic_messages import AnthropicMessages
from omnitool.models.base import Meter, Model
from omnitool.models.connect import open_model
from omnitool.models.responses import Responses
from omnitool.models.team import Team
from omnitool.runs.step import Step
from omnitool.settings import Settings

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


def decider_for(model: Adapter, locators: Sequence[Adapter] = ()) -> Decider:
    """The one for a model's way of pointing. `locators` find what it describes."""
    if model.endpoint.pointing == "native" and isinstance(model, AnthropicMessages):
        return ClaudeDecider(model)
    if model.endpoint.pointing == "native" and isinstance(model, Responses):
        return GptDecider(model)
    return PromptedDecider(model, locators)


class ModelDecider:
    """Each model of the chain points in its own way. Any can take over, since the steps are the only state."""

    def __init__(self, model: Team) -> None:
        self.model = model
        locators = [model.ground, *model.voters] if model.ground else []
        self._deciders = {member: decider_for(member, locators) for member in model.chain}

    async def decide(self, situation: Situation) -> Step:
        async def attempt(member: Adapter) -> Step:
            step = await self._deciders[member].decide(situation)
            if member is not self.model.chain[0]:
                step.vlm_response_json["Model"] = str(member.endpoint)
            return step

        step = await self.model.first_to(attempt)
        step.cautions = list(dict.fromkeys([*_unanswered(situation.steps), *step.cautions]))
        return step


def _unanswered(steps: Sequence[Step]) -> list[str]:
    """A safety check stands until a person has answered it, through a resume or a change of model too."""
    last = next((step for step in reversed(steps) if step.by == "agent"), None)
    return last.cautions if last and not any(each.guard in ("approved", "denied") for each in last.effects) else []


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
            return Reply(actions=[Fail(reason=str(reason))]).as_step(steps)
        return Reply(actions=list(batch)).as_step(steps)
