"""Types a row's values, and reads them back before the row goes on."""

from collections.abc import Mapping
from contextlib import suppress

from omnitool.actions import Action, Click, Key, Type
from omnitool.errors import Surprise
from omnitool.executor.eyes import Sight
from omnitool.executor.patience import is_blind
from omnitool.routines.comparing import holds
from omnitool.routines.finding import Found
from omnitool.routines.moves import Move
from omnitool.routines.outcome import Stuck
from omnitool.routines.readback import Entry
from omnitool.routines.stage import Stage
from omnitool.routines.template import names_in, pieces, secrets_in
from omnitool.runs.step import Effect
from omnitool.screen import Box, Element, Screen

_ONE_LINE = 64  # pixels; a taller field may hold a whole document
_ADVICE = "; it was not empty before, so give the step overwrite: true, or false to add to it"


class Typist:
    """One for each row. `untidy`: fields may hold what a row that did not end well has left."""

    def __init__(self, stage: Stage, values: Mapping[str, str], untidy: bool) -> None:
        self.entries: list[Entry] = []
        self.untidy = untidy
        self.has_focus = False
        """Whether nothing has been sent since the last entry was typed."""
        self.last_changed: list[Box] = []
        self._stage, self._values = stage, values

    async def type(self, move: Move, sight: Sight, found: Found | None, following: Action | None) -> Effect:
        step = move.step.do
        assert isinstance(step, Type)
        field = found.element if found and not found.point and _is_line(found.element) else None
        said = "overwrite" in step.model_fields_set
        is_ours = self.untidy or bool(field and field.text == self._stage.typed.get(move))
        adds = next((entry for entry in self.entries if field and entry.on(sight.screen) == field), None)
        overwrite = step.overwrite or bool(not said and not adds and field and field.text and is_ours)
        parts = pieces(step.text, self._values)
        effect = await self._send(move, parts, sight, found, overwrite, following)
        if not effect.surprise and move.step.read_back and not secrets_in(step.text):
            await self._remember(move, "".join(parts), sight.screen, found, effect, overwrite)
        return effect

    async def adopt(self, move: Move, screen: Screen, effect: Effect) -> None:
        """The agent has typed the move's text, which is read back like any other."""
        step = move.step.do
        if isinstance(step, Type) and move.step.read_back and not secrets_in(step.text):
            await self._remember(move, "".join(pieces(step.text, self._values)), screen, None, effect, overwrite=True)

    async def read_back(self, following: Action) -> None:
        """Raises Stuck unless each field holds its value, if need be after being typed once more."""
        proofreader = self._stage.proofreader
        for entry in self.entries:
            if not (wrong := await proofreader.misfit(entry)):
                continue
            # Typing again moves the focus, which keys that follow depend on.
            keeps_focus = not is_blind(following) or (self.has_focus and entry is self.entries[-1])
            again = entry.replaceable and keeps_focus and not entry.retyped
            entry.retyped = True
            if again:
                await self._retype(entry)
                return await self.read_back(following)
            if wrong := await proofreader.misfit(entry):
                advice = "" if entry.replaceable else _ADVICE
                raise Stuck("wrong", f'{entry.move}: the field reads "{wrong.text}", not "{entry.value}"{advice}')
        return None

    async def _send(
        self, move: Move, parts: list[str], sight: Sight, found: Found | None, overwrite: bool, following: Action | None
    ) -> Effect:
        first = move.step.do.model_copy(update={"text": parts[0], "overwrite": overwrite})
        effect = await self._stage.send(move, first, sight, following, target=found)
        for part in parts[1:]:
            if not effect.surprise:
                changed, effect = (
                    effect.changed,
                    await self._stage.send(move, Type(text=part), await self._stage.look()),
                )
                effect.changed += changed
        return effect

    async def _remember(
        self, move: Move, value: str, before: Screen, found: Found | None, effect: Effect, overwrite: bool
    ) -> None:
        step, after = move.step.do, (await self._stage.look()).screen
        assert isinstance(step, Type)
        field = self._field(move, value, after, found, effect)
        is_added = "overwrite" in step.model_fields_set and not overwrite
        if not field or is_added or "\n" in value:
            checked = value.strip() and (field or names_in(step.text)) and effect.echo != "unreadable"
            if checked and not await self._stage.proofreader.shows(value, effect.changed, within_words=is_added):
                raise Stuck("wrong", f'{move}: "{value}" was typed, but does not show')
            self.entries = [entry for entry in self.entries if not field or entry.on(after) != field]
            return
        was = before.element_at(field.box.centre)
        replaceable = overwrite or self.untidy or not was or was.text in ("", self._stage.typed.get(move))
        if earlier := next((entry for entry in self.entries if entry.on(after) == field), None):
            self.entries.remove(earlier)
            if not overwrite and not holds(field, value):
                value, replaceable = earlier.value + value, earlier.replaceable

        def locate(screen: Screen) -> Element:
            again = self._stage.locate(move, self._values, screen)
            assert again
            return again.element

        self.entries.append(
            Entry(move, value, field, after, locate if found and not found.point else None, replaceable)
        )
        self._stage.typed[move], self.has_focus = field.text, True

    def _field(self, move: Move, value: str, after: Screen, found: Found | None, effect: Effect) -> Element | None:
        """The one-line field that took the text."""
        if found and not found.point:
            with suppress(Surprise):
                if (again := self._stage.locate(move, self._values, after)) and _is_line(again.element):
                    return again.element
            if _is_line(found.element):  # the reader has lost it, or a window lies over it
                there = after.element_at(found.element.box.centre)
                return there if there and _is_line(there) else found.element
            return None
        # An empty value changes nothing, but the Tab before it has shown where it goes, and what is left there.
        places = effect.changed if value else self.last_changed
        fields = [e for e in after.elements if _is_line(e) and any(e.box.holds(box.centre) for box in places)]
        if len(fields) > 1 or not value:
            taken = [entry.on(after) for entry in self.entries]
            fields = [field for field in fields if field not in taken]
        return fields[0] if len(fields) == 1 else None

    async def _retype(self, entry: Entry) -> None:
        """With End and Shift+Home, since many old programs have no Ctrl+A."""
        stage = self._stage
        if not (field := entry.on((sight := await stage.look()).screen)):
            return
        actions: list[Action] = [Key(keys="end"), Key(keys="shift+home")]
        actions += [Key(keys="backspace")] * bool(field.text)
        actions += [Type(text=part) for part in pieces("{value}", {"value": entry.value}) if part]
        effect = await stage.send(entry.move, Click(target=0), sight, target=Found(field))
        for action in actions:
            if not effect.surprise:
                effect = await stage.send(entry.move, action, await stage.look())
        if effect.surprise:
            raise Stuck("wrong", f"{entry.move}: it did not read back, and could not be typed again ({effect.result})")
        if field := entry.on(screen := (await stage.look()).screen):
            entry.field, entry.screen = field, screen
            stage.typed[entry.move] = field.text


def _is_line(element: Element) -> bool:
    return element.role in ("field", "dropdown") and element.box.height <= _ONE_LINE
