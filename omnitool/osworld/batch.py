"""Turns one reply's actions into source, as the executor turns them into input.

The runner shows the screen only between calls. So strokes are gathered until one may have changed what the next would
hit, and the batch then goes on from a new screenshot, with no model call.
"""

from collections.abc import Awaitable, Callable
from dataclasses import replace

from omnitool import actions as verbs
from omnitool.actions import Action, Drag, Input, Key, Target, Type, describe
from omnitool.desktop.changes import changed_regions, is_window_sized
from omnitool.desktop.view import Frame, View
from omnitool.errors import NeedsPerson, Surprise, quoted
from omnitool.executor import effects, patience
from omnitool.executor.eyes import Sight
from omnitool.executor.guard import Blocked, Guard, Oversight
from omnitool.executor.keying import ENTER
from omnitool.executor.labels import find_label, shows_text
from omnitool.executor.marks import find_again
from omnitool.executor.risk import Move, Risk, Tier
from omnitool.executor.selection import span
from omnitool.executor.targets import Spot
from omnitool.keys import parse_chord
from omnitool.osworld.source import WAIT, pause, source
from omnitool.runs.step import Effect, Step
from omnitool.runs.writer import RunWriter
from omnitool.screen import CHOICE_ROLES, Screen

Exchange = Callable[[list[str]], Awaitable[Screen]]
"""Hands source to the runner, and returns the screen that it shows next."""
UNAVAILABLE = "set_cells, open, switch and code do not work here. Type into cells, with \\t and \\n between them."
_UNSEEN_STEPS = 3


class Batches:
    def __init__(self, screen: Screen, exchange: Exchange, oversight: Oversight, record: RunWriter) -> None:
        self.screen = self._seen = screen
        self._exchange, self._oversight, self._record = exchange, oversight, record
        self._view = View()
        self._guard = Guard(oversight, self._view)
        self._unsent: list[str] = []
        self._awaiting: list[tuple[Action, Effect]] = []
        self._stale = False
        """Whether the unsent strokes may change the screen in more than a field's text."""
        self._context = Move(ENTER, screen)
        """What the strokes so far tell of where keys go."""
        self._risks: list[Risk] = []
        self._action: Action = ENTER
        self._steps_unseen = 0

    async def run(self, step: Step) -> None:
        """Fill in the step's effects. Afterwards, `screen` shows what came of them."""
        self._seen, self._context = self.screen, replace(self._context, intent=step.reasoning)
        self._risks = [Risk(Tier.CONFIRM, caution) for caution in step.cautions]
        for action in step.actions:
            self._action, effect = action, Effect(action=describe(action), result="")
            try:
                await self._act(action, effect, len(step.effects))
            except Surprise as surprise:
                effect.result, effect.surprise = f"stopped: {surprise}", True
                if isinstance(surprise, Blocked | NeedsPerson):
                    effect.guard = surprise.guard if isinstance(surprise, Blocked) else "unattended"
            step.effects.append(effect)
            if effect.surprise or isinstance(action, verbs.Done | verbs.Fail):
                break
        # Steps that send nothing cost the runner none of its own, so it could not end a model that goes on so.
        self._steps_unseen += 1
        ends = isinstance(step.last_action, verbs.Done | verbs.Fail)
        await self.look([WAIT] if self._steps_unseen > _UNSEEN_STEPS and not ends else None)

    async def look(self, idle: list[str] | None = None) -> None:
        """Have the runner send what has gathered, or else `idle`, and read the effects."""
        if not (sources := self._unsent or idle):
            return
        awaiting, before = self._awaiting, self.screen
        self._unsent, self._awaiting, self._stale, self._steps_unseen = [], [], False, 0
        self.screen = await self._exchange(sources)
        changed = changed_regions(before.pixels, self.screen.pixels)
        for _, effect in awaiting:
            effect.changed = effects.largest(effect.changed + changed)
            effect.unknown = False
            if not effect.surprise:
                together = "" if effect is awaiting[-1][1] else "sent with the next action; "
                effect.result = together + effects.in_words(before, self.screen, changed)
        if windows := list(filter(is_window_sized, changed)):
            self._context = Move(ENTER, self.screen, intent=self._context.intent, window=effects.largest(windows)[0])

    async def _act(self, action: Action, effect: Effect, index: int) -> None:
        match action:
            case Type():
                first, *lines = (action.text + "\n" * action.enter).split("\n")
                await self._send(action.model_copy(update={"text": first, "enter": False}), effect, index)
                for number, line in enumerate(lines):
                    # The first Enter shows whether it brings a dialog. The rest are judged on that screen.
                    await self._send(ENTER, effect, index, onward=number > 1)
                    await self._send(Type(text=line), effect, index, onward=number > 0)
            case Key() if parse_chord(action.keys)[-1] in ("enter", " "):
                for _ in range(action.count):
                    await self._send(Key(keys=action.keys), effect, index)
            case verbs.Click() | verbs.Hover() | Drag() | verbs.Scroll() | Key() | verbs.Hold():
                await self._send(action, effect, index)
            case verbs.SelectText():
                await self.look()
                start, end = span(action, self.screen)
                await self._send(Drag(target=start, to=end), effect, index)
            case verbs.SetCells() | verbs.Open() | verbs.Switch() | verbs.Code():
                raise Surprise(UNAVAILABLE)
            case _:
                effect.result = await self._without_input(action, effect)

    async def _without_input(self, action: Action, effect: Effect) -> str:
        match action:
            case verbs.Wait():
                self._unsent += pause(action.seconds) if action.seconds else [WAIT]
                await self.look()
                return effects.where(changed_regions(self._seen.pixels, self.screen.pixels))
            case verbs.Expect():
                await self.look()
                if shows_text(self.screen, action.text) == action.gone:
                    await self.look(pause(action.seconds))
                if shows_text(self.screen, action.text) == action.gone:
                    raise Surprise(action.failure)
                return action.success
            case verbs.Read():
                await self.look()
                if not (element := self.screen.element_at(self._resolve(action.target, for_typing=True).point)):
                    raise Surprise("there is nothing to read there")
                effect.value = (
                    str("checked" in element.states).lower() if element.role in CHOICE_ROLES else element.text
                )
                return quoted(effect.value)
            case verbs.AskUser():
                return "there is nobody to ask; decide for yourself, or fail"
            case verbs.Done():
                await self.look()
                return action.answer
            case verbs.Fail():
                return action.reason
        return "noted"

    async def _send(self, stroke: Input, effect: Effect, index: int, onward: bool = False) -> None:
        """`onward` sends it after the strokes before it, without a look between."""
        target = getattr(stroke, "target", None)
        if isinstance(stroke, Type) and not (stroke.text or stroke.overwrite or target is not None):
            return
        only_typing = all(isinstance(each, Type) for each in (stroke, *(sent for sent, _ in self._awaiting)))
        if not onward and (self._stale or (target is not None and not only_typing)):
            await self.look()
        spot = None if target is None else self._resolve(target, for_typing=isinstance(stroke, Type))
        point, drop = spot.point if spot else None, self._resolve(stroke.to).point if isinstance(stroke, Drag) else None
        under = (spot.element or self.screen.element_at(spot.point)) if spot else None
        if spot:
            effect.action, effect.point = describe(self._action, str(spot)), spot.point
            effect.target = under.to_wire(self.screen.box) if under else None
        move = replace(self._context, action=stroke, screen=self.screen, point=point, drop=drop)
        risks, self._risks = [*self._risks, self._guard.risk(move, under)], []
        self._view.show(self.screen.pixels)
        sight = Sight(self.screen, Frame(self.screen.pixels, 0))
        if await self._guard.clear(effect.action, risks, sight, point):
            effect.guard = "approved"
        effect.before = effect.before or await self._record.keep(self.screen.pixels, "before", index)
        effect.result, effect.unknown = "handed to the runner", True
        self._record.journal({"event": "intent", "index": index, "action": stroke.model_dump(mode="json")})
        self._unsent += source(stroke, point, drop)
        self._awaiting.append((stroke, effect))
        into_field = isinstance(stroke, Type) and (not spot or (under is not None and under.role == "field"))
        self._stale = self._stale or not (
            into_field or (isinstance(stroke, Key) and not patience.may_open_window(stroke))
        )
        self._follow(stroke, move)

    def _follow(self, stroke: Input, move: Move) -> None:
        if move.point and not isinstance(stroke, verbs.Hover | verbs.Scroll):
            move = replace(move, focus=move.point, typed="", steered=False)
        if isinstance(stroke, Type):
            move = replace(move, typed=("" if stroke.overwrite else move.typed) + stroke.text)
        if "\t" in getattr(stroke, "text", "") or isinstance(stroke, Key | verbs.Hold):
            kept = move.typed if isinstance(stroke, Type) or not patience.may_open_window(stroke) else ""
            move = replace(move, focus=None, typed=kept, steered=move.steered or stroke != ENTER)
        self._context = move

    def _resolve(self, target: Target, for_typing: bool = False) -> Spot:
        if isinstance(target, str):
            return Spot.on(find_label(self.screen, target, for_typing))
        if not isinstance(target, int):
            if not self.screen.box.holds(target):
                raise Surprise(f"{list(target)} is outside the screen")
            return Spot(target)
        if target >= len(self._seen.elements):
            raise Surprise(f"there is no mark {target} on the screenshot")
        element = self._seen.elements[target]
        if not (found := element if self.screen is self._seen else find_again(element, self._seen, self.screen, False)):
            raise Surprise(f"{Spot.on(element)} is gone, or what surrounds it has changed")
        return Spot.on(found)
