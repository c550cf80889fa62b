"""The set_cells action: each cell is reached through the spreadsheet's Name Box."""

import re

from omnitool.actions import Key, SetCells, Type
from omnitool.errors import Surprise
from omnitool.executor.keying import ENTER
from omnitool.executor.strokes import Strokes
from omnitool.executor.turn import Turn
from omnitool.screen import Element, Screen

_REFERENCE = re.compile(r"[A-Z]{1,3}\d{1,7}(:[A-Z]{1,3}\d{1,7})?")


async def set_cells(strokes: Strokes, turn: Turn, action: SetCells) -> None:
    name_box = _name_box((await strokes.eyes.current()).screen).box.centre
    # An apostrophe keeps text from becoming a number, a date or a formula.
    entries = {cell: f"'{value}" if isinstance(value, str) else str(value) for cell, value in action.cells.items()}
    entries |= {cell: "=" + formula.removeprefix("=") for cell, formula in action.formulas.items()}
    for count, (cell, entry) in enumerate(entries.items(), 1):
        for stroke in (
            Type(target=name_box, text=cell, overwrite=True),
            ENTER,
            Type(text=entry),
            Key(keys="delete"),
            ENTER,
        ):
            await strokes.send(turn, stroke, None, hurried=True)
        turn.effect.result = f"{count} of {len(entries)} cells were set"


def _name_box(screen: Screen) -> Element:
    boxes = [element for element in screen.elements if _REFERENCE.fullmatch(element.value or element.text)]
    if not boxes:
        raise Surprise("no spreadsheet's Name Box is in view")
    return min(boxes, key=lambda element: element.box.top)
