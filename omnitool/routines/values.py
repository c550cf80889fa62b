"""Whether a row's values can be used as they stand. It is asked before the row touches the desktop."""

import unicodedata
from collections.abc import Mapping

from omnitool.actions import MAX_TEXT, SetCells, Type
from omnitool.executor.secrets import PLACEHOLDER
from omnitool.routines.routine import Routine, RoutineStep, truth
from omnitool.routines.template import fill, names_in


def problem_with(routine: Routine, values: Mapping[str, str]) -> str:
    """Empty if there is none."""
    if all(value.isprintable() and 0 < len(value) < 1000 and "{" not in value for value in values.values()):
        steps = [step for step in routine.steps if step.checked or isinstance(step.do, SetCells)]  # the usual case
    else:
        steps = [step for _, step in routine.all_steps()]
    known = dict.fromkeys(routine.reads, "1") | dict(values)
    return next(filter(None, (unusable(step, known) for step in steps)), "")


def unusable(step: RoutineStep, values: Mapping[str, str]) -> str:
    for name in (name for text in step.templates() for name in names_in(text)):
        value = values[name].replace("\r\n", "\n")
        if "\n" in value and not (step.multiline and isinstance(step.do, Type)):
            return f"{name} holds a line break, which would press Enter; give the step multiline: true if that is meant"
        if "\t" in value:
            return f"{name} holds a tab, which would press Tab"
        if odd := [char for char in value if unicodedata.category(char) in ("Cc", "Cs") and char != "\n"]:
            return f"{name} holds U+{ord(odd[0]):04X}, which cannot be typed"
        if len(value) > MAX_TEXT:
            return f"{name} is longer than {MAX_TEXT:,} characters"
        if not value.strip() and getattr(step.do, "target", None) == f"{{{name}}}":
            return f"{name} is empty, so there is nothing to look for"
    if isinstance(step.do, SetCells):
        for cell in filter(lambda cell: isinstance(cell, str), step.do.cells.values()):
            if PLACEHOLDER.findall(fill(str(cell), values)) != PLACEHOLDER.findall(str(cell)):
                return "a value looks like a secret's placeholder, which set_cells cannot enter as it stands"
    try:
        truth(fill(step.checked or "", values))
    except ValueError as error:
        return str(error)
    return ""
