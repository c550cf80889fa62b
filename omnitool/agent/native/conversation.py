"""What both native tools share: a conversation that is only ever added to, or begun afresh from the steps."""

import json
import re
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any

from omnitool.agent.history import enlargements, history
from omnitool.agent.native.tools import SYSTEM, own_tools
from omnitool.agent.prompts import latest, sections
from omnitool.agent.reply import make_reply
from omnitool.agent.situation import Situation
from omnitool.models.adapter import Json
from omnitool.models.anthropic_messages import AnthropicMessages
from omnitool.models.base import UnusableReply, Usage
from omnitool.models.pictures import size_of
from omnitool.models.responses import Output, Responses
from omnitool.models.space import Space
from omnitool.models.structured import ATTEMPTS, CUT_OFF, NoUsableReply, correction
from omnitool.runs.step import Step
from omnitool.screen import Pixels

MOST_PICTURES = 16
_LAST_WORD = re.compile(r"\W*(done|failed)\W*?[:.!][\s*.!]*(.*)", re.IGNORECASE | re.DOTALL)


@dataclass
class Call:
    """One tool call, and the actions that it became, still in the model's coordinates."""

    item: Json
    actions: list[Json] = field(default_factory=list)
    plan: Any = None

    @classmethod
    def own(cls, item: Json, arguments: Json) -> "Call":
        """Of one of our tools."""
        if item["name"] == "plan":
            return cls(item, plan=arguments["goals"])
        return cls(item, [arguments | {"action": item["name"]}])


@dataclass(frozen=True)
class Result:
    call: Call
    words: str
    state: str
    """ok, failed or skipped."""


class NativeDecider(ABC):
    model: AnthropicMessages | Responses

    def __init__(self) -> None:
        self._items: list[Json] = []
        self._calls: list[Call] = []
        """Those of the last reply, which are still to be answered."""
        self._setting: object = None
        self._pictures = self._awaited = 0
        self._told: dict[str, str] = {}

    @abstractmethod
    def _tools(self, own: list[Json], space: Space) -> list[Json]: ...

    @abstractmethod
    def _say(self, text: str, *images: Pixels) -> Json: ...

    @abstractmethod
    def _read(self, output: Output, pointer: list[float] | None) -> tuple[list[Call], str]:
        """The calls, and what the model said besides."""

    @abstractmethod
    def _replay(self, output: Output) -> list[Json]: ...

    @abstractmethod
    def _answer(self, results: list[Result], news: str, screen: Pixels, crops: list[Pixels]) -> list[Json]: ...

    def _cautions(self, output: Output) -> list[str]:
        return []

    async def decide(self, situation: Situation) -> Step:
        endpoint, steps = self.model.endpoint, situation.steps
        space = endpoint.space(size_of(situation.screen.pixels))
        tools = self._tools(own_tools(situation.offers, endpoint.options.mode == "orchestrated"), space)
        self._catch_up(situation, space, tools)
        last = next((effect.point for step in steps[::-1] for effect in step.effects[::-1] if effect.point), None)
        usage, rejected, cautions = Usage(), list[str](), list[str]()
        while len(rejected) < ATTEMPTS:
            output = await self.model.converse(SYSTEM, tools, self._items)
            usage, cautions = usage + output.usage, cautions + self._cautions(output)
            try:
                calls, step = self._step(output, situation, space, space.show(last) if last else None)
            except UnusableReply as problem:
                # The reply is left out, so no call of it needs an answer, and nothing before it is edited.
                rejected.append(str(problem))
                gist = f"Your reply was: {json.dumps(output.text[:500])}. " * bool(output.text)
                self._items.append(self._say(gist + correction(str(problem))))
            else:
                self._items += self._replay(output)
                self._calls, self._awaited = calls, step.number
                return step.model_copy(update={"usage": usage, "rejected_replies": rejected, "cautions": cautions})
        raise NoUsableReply(rejected)

    def _step(
        self, output: Output, situation: Situation, space: Space, pointer: list[float] | None
    ) -> tuple[list[Call], Step]:
        if output.cut_off:
            raise UnusableReply(CUT_OFF)
        try:
            json.dumps(output.items, ensure_ascii=False).encode()  # half of a surrogate pair could not be saved
            calls, words = self._read(output, pointer)
        except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
            raise UnusableReply(f"a tool call lacks a field, or has one of the wrong kind ({error})") from None
        actions = [action for call in calls for action in call.actions]
        if not calls:
            if not (last_word := _LAST_WORD.fullmatch(output.text)):
                raise UnusableReply("it calls no tool. Go on, or end by calling done, fail or ask_user")
            verb, name = ("done", "answer") if last_word[1].lower() == "done" else ("fail", "reason")
            actions = [{"action": verb, name: last_word[2]}]
        if any(type(action.get("target")) is int for action in actions):
            raise UnusableReply("a target is a label or [x, y]")
        plan = next((call.plan for call in calls if call.plan), None)
        fields = {"reasoning": words, "plan": plan, "actions": actions or [{"action": "wait", "seconds": 0}]}
        return calls, make_reply(fields, space).as_step(situation.steps)

    def _catch_up(self, situation: Situation, space: Space, tools: list[Json]) -> None:
        steps, pixels, setting = situation.steps, situation.screen.pixels, (situation.task, space, tools)
        crops = [crop for _, crop in enlargements(steps, pixels, space)]
        facts = {**situation.background, "Your notes": latest(situation)["Your notes"]}
        note = {"Note": "\n".join(situation.advice)}
        calls, self._calls = self._calls, []
        self._pictures += 1 + len(crops)
        follows = calls and len(steps) == self._awaited and steps[-1].by == "agent" and setting == self._setting
        # Going on would mean acknowledging the step's safety checks, which only a person's approval allows.
        cleared = follows and (not steps[-1].cautions or any(each.guard == "approved" for each in steps[-1].effects))
        if cleared and self._pictures <= MOST_PICTURES:
            news = {title: text for title, text in facts.items() if text != self._told.get(title)}
            screen = {f"Screen at step {len(steps) + 1}": "See the latest screenshot."}
            self._items += self._answer(
                _results(calls, steps[-1], space), sections(news | note | screen), pixels, crops
            )
        else:
            opening = sections({"Task": situation.task, **situation.background})
            order = f"The first picture is the screen now{', and the rest are your enlargements' * bool(crops)}."
            now = sections(latest(situation) | note | {f"Screen at step {len(steps) + 1}": order})
            text = "\n\n".join(filter(None, (opening, "\n".join(history(steps, space)), now)))
            self._items, self._pictures = [self._say(text, pixels, *crops)], 1 + len(crops)
        self._setting, self._told = setting, facts


def _results(calls: list[Call], step: Step, space: Space) -> list[Result]:
    results, effects, stopped = [], step.effects, False
    for call in calls:
        own, effects = effects[: len(call.actions)], effects[len(call.actions) :]
        if stopped or (call.actions and not own):
            state = "skipped"
        else:
            state = "failed" if len(own) < len(call.actions) or any(effect.surprise for effect in own) else "ok"
        results.append(Result(call, space.reword("\n".join(map(str, own))) or "ok", state))
        stopped = state != "ok"
    return results
