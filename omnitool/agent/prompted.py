"""Deciding with any model: it replies in our JSON, and points by marks, labels, coordinates or descriptions."""

from collections import deque
from collections.abc import Sequence
from dataclasses import replace

from omnitool.actions import has_marks
from omnitool.agent.grounding import Grounder
from omnitool.agent.history import enlargements
from omnitool.agent.prompts import build_messages
from omnitool.agent.reply import Reply, read_reply, reply_schema
from omnitool.agent.situation import Situation
from omnitool.models.adapter import Adapter
from omnitool.models.base import UnusableReply
from omnitool.models.pictures import size_of
from omnitool.models.structured import insist
from omnitool.runs.step import Step
from omnitool.screen import Pixels


class PromptedDecider:
    def __init__(self, model: Adapter, locators: Sequence[Adapter] = ()) -> None:
        self.model, self._locators = model, locators
        self._earlier: deque[tuple[int, Pixels]] = deque(maxlen=max(0, model.endpoint.options.screenshots - 1))

    async def decide(self, situation: Situation) -> Step:
        endpoint, screen, number = self.model.endpoint, situation.screen, len(situation.steps) + 1
        marks, orchestrated = endpoint.pointing == "marks", endpoint.options.mode == "orchestrated"
        space, grounder = endpoint.space(size_of(screen.pixels)), Grounder(self._locators, screen)

        async def read(text: str) -> Reply:
            reply = read_reply(text, space, orchestrated)
            if not marks:
                self.model.require_sight()
                if has_marks(reply.actions):
                    raise UnusableReply("this screen has no marks, so a target is a point or a label")
            return reply.model_copy(update={"actions": await grounder.ground(reply.actions)})

        # Without their marks, whose numbers would be mistaken for this screen's.
        pictures = [(f"The earlier screen at step {step}", pixels) for step, pixels in self._earlier if step < number]
        pictures += enlargements(situation.steps, screen.pixels, space)
        *request, last = build_messages(situation, endpoint, bool(self._locators), pictures)
        answer = await insist(self.model, [*request, replace(last, schema=reply_schema(marks, orchestrated))], read)
        self._earlier.append((number, screen.pixels))
        spent = {"usage": answer.usage + grounder.usage, "rejected_replies": answer.rejected}
        return answer.value.as_step(situation.steps).model_copy(update=spent)
