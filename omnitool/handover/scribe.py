"""Writes a person's gestures as Steps, in the shape that the executor gives the agent's."""

import asyncio
from dataclasses import dataclass
from itertools import count

from omnitool.actions import Click, Input, Type, describe
from omnitool.executor import effects
from omnitool.executor.eyes import Sight
from omnitool.executor.masking import Masker
from omnitool.executor.secrets import Secret, Secrets
from omnitool.handover.gestures import Gesture
from omnitool.handover.privacy import Typed, judge_typing
from omnitool.parser import Parser
from omnitool.runs.step import Effect, Step, omnitool_response
from omnitool.runs.writer import RunWriter
from omnitool.screen import Element, Pixels, Screen

_LEFT_OUT = "the text is left out, since it may be a password"
_NO_FIELD = "(none: the user typed this themselves)"
"""As a secret's label it matches no field, so that the agent never types it without asking."""
_SHORTEST_SECRET = 4  # a shorter one would be painted over wherever those letters stand


@dataclass
class Scribe:
    parser: Parser
    masker: Masker
    secrets: Secrets
    _last: Screen | None = None
    _focus: Element | None = None

    async def write(self, record: RunWriter, gesture: Gesture) -> None:
        before, after = await self._parse(gesture.before.pixels), await self._parse(gesture.after.pixels)
        action = gesture.action
        if isinstance(action, Type):
            action = self._fit_to_record(action, before, after, gesture, record)
        point = getattr(action, "target", None)
        self._focus = before.element_at(point) if point and isinstance(action, Click) else None
        before, after = [await asyncio.to_thread(self.masker.mask, screen) for screen in (before, after)]
        sight, under = Sight(before, gesture.before), before.element_at(point) if point else None

        step = Step(number=len(record.run.steps) + 1, by="person", actions=[action], fingerprint=sight.fingerprint)
        step.vlm_response_json = omnitool_response("", [action])
        await record.begin_step(step, before)
        effect = self._effect(action, under, before, after, gesture)
        effect.point, effect.target = point, under.to_wire(before.box) if under else None
        effect.wording, effect.before = sight.wording, await record.keep(before.pixels, "before", 0)
        effect.after = await record.keep(after.pixels, "after", 0)
        known = effect.model_dump(mode="json", include={"point", "target", "wording", "before"})
        record.journal({"event": "intent", "index": 0, "action": action.model_dump(mode="json")} | known)
        record.journal({"event": "effect", "index": 0} | effect.model_dump(mode="json"))
        step.effects = [effect]
        record.end_step(step)

    def _effect(self, action: Input, under: Element | None, before: Screen, after: Screen, gesture: Gesture) -> Effect:
        changed = gesture.changed
        words = describe(action, str(under) if under else None)
        effect = Effect(action=words, result=effects.where(changed), changed=effects.largest(changed))
        if not isinstance(action, Type):
            effect.appeared = effects.new_texts(before, after, changed)[:20]
            effect.result = effects.in_words(before, after, changed)
        elif action.text.startswith("{secret:TYPED_"):
            effect.echo, effect.result = "unreadable", _LEFT_OUT
        elif action.text.strip():
            effect.echo, holders = effects.read_back(action.text, after, changed)
            effect.result += f"; {effects.echo_in_words(effect.echo, holders)}"
        return effect

    def _fit_to_record(self, action: Type, before: Screen, after: Screen, gesture: Gesture, record: RunWriter) -> Type:
        if (scrubbed := self.secrets.scrub(action.text)) in (s.placeholder for s in self.secrets.by_name.values()):
            return Type(text=scrubbed)
        typed = judge_typing(action.text, before, after, gesture.changed, self._focus)
        if typed.shown:
            return Type(text=scrubbed)
        recorded = "".join(a.text for step in record.run.steps for a in step.actions if isinstance(a, Type))
        names = (f"TYPED_{number}" for number in count(1))
        name = next(name for name in names if name not in self.secrets.by_name and f":{name}}}" not in recorded)
        secret = Secret(name, action.text.strip(), _NO_FIELD)
        self._keep_out_of_pictures(secret, typed, gesture)
        return Type(text=secret.placeholder)

    def _keep_out_of_pictures(self, secret: Secret, typed: Typed, gesture: Gesture) -> None:
        """A program may show a password in the clear, now or later."""
        if typed.password and len(secret.value) >= _SHORTEST_SECRET:
            self.secrets.by_name[secret.name] = secret
            self.masker.learn(secret, gesture.after.pixels, gesture.changed, typed.place.box if typed.place else None)

    async def _parse(self, pixels: Pixels) -> Screen:
        if not self._last or self._last.pixels is not pixels:
            self._last = await self.parser.parse(pixels)
        return self._last
