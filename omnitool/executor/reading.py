"""The read action: a value from the screen, with its crop as evidence."""

import json

from omnitool.actions import Read
from omnitool.errors import Surprise
from omnitool.executor.eyes import Eyes
from omnitool.executor.turn import Turn
from omnitool.screen import CHOICE_ROLES

_MARGIN = 6


async def read(eyes: Eyes, turn: Turn, action: Read) -> None:
    spot = await turn.targets.resolve(action.target, for_typing=True)
    screen = (await eyes.current()).screen
    if not (element := screen.element_at(spot.point)):
        raise Surprise(f"there is nothing to read at {list(spot.point)}")
    effect = turn.effect
    effect.point, effect.target = spot.point, element.to_wire(screen.box)
    effect.value = (
        str("checked" in element.states).lower() if element.role in CHOICE_ROLES else element.value or element.text
    )
    effect.before = await turn.record.keep(screen.pixels, "before", turn.index)
    effect.evidence = await turn.record.keep(element.box.grown(_MARGIN).crop(screen.pixels), "read", turn.index)
    turn.report(json.dumps(effect.value, ensure_ascii=False))
