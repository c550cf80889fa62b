"""From a description to a target: by the parser's elements if they settle it, and else by a grounding model."""

import re
from collections.abc import Sequence
from contextlib import suppress

from omnitool.actions import Action, Deed, SelectText, Target, Type
from omnitool.errors import Surprise
from omnitool.executor.labels import find_label, plain
from omnitool.models.adapter import Adapter
from omnitool.models.base import UnusableReply, Usage
from omnitool.models.locating import locate
from omnitool.screen import ROLES, Screen

_KINDS = {role: role for role in ROLES} | {
    "check box": "checkbox",
    "radio button": "radio",
    "text field": "field",
    "input field": "field",
    "text box": "field",
    "menu": "menu item",
}
_LABEL_AND_KIND = re.compile(rf"(?:the )?[\"'“]?(.+?)[\"'”]? ({'|'.join(_KINDS)})\.?", re.IGNORECASE)


class Grounder:
    def __init__(self, locators: Sequence[Adapter], screen: Screen) -> None:
        self._locators, self._screen = locators, screen
        self.usage = Usage()

    async def ground(self, actions: list[Action]) -> list[Action]:
        """Up to the first deed only. What comes after it acts on a screen that nobody has seen yet."""
        grounded = list(actions)
        for index, action in enumerate(actions if self._locators else ()):
            for name in () if isinstance(action, SelectText) else ("target", "to"):
                if isinstance(words := getattr(action, name, None), str):
                    target = await self._target(words, isinstance(action, Type))
                    grounded[index] = grounded[index].model_copy(update={name: target})
            if isinstance(action, Deed):
                break
        return grounded

    async def _target(self, words: str, for_typing: bool) -> Target:
        # A label that several elements have is left for the executor to refuse, since a model would just pick one.
        if any(plain(element.text).casefold() == plain(words).casefold() for element in self._screen.elements):
            return words
        with suppress(Surprise):
            find_label(self._screen, words, for_typing)
            return words
        if match := _LABEL_AND_KIND.fullmatch(words.strip()):
            with suppress(Surprise):
                kind = _KINDS[match[2].lower()]
                if find_label(self._screen, match[1], for_typing).role == kind:
                    return match[1]
        found = await locate(self._locators, self._screen.pixels, words)
        self.usage += found.usage
        if not found.point:
            raise UnusableReply(f'"{words}" was not found on the screen for sure; describe it another way')
        return found.point
