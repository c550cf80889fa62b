"""What the helper's parts share."""

import re
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

Node = dict[str, Any]
Edges = tuple[int, int, int, int]

MAX_NODES = 1000
MAX_TEXT = 200
PYTHON = str(Path(sys.executable).with_name("python.exe")) if sys.platform == "win32" else sys.executable
NO_CONSOLE: int = getattr(subprocess, "CREATE_NO_WINDOW", 0)


class Refusal(Exception):
    """The request is not carried out. Its message is for the user or the model."""


def node(role: str, box: Edges, name: str, value: str, **states: bool) -> Node:
    name, value = (text[:MAX_TEXT].encode(errors="replace").decode() for text in (name, value))
    return {"role": role, "box": box, "name": name, "value": value, "states": [key for key in states if states[key]]}


def pick(wanted: str, names: Iterable[str], kind: str, within_words: bool = True) -> int:
    """The index of the one name that is, or else holds, the wanted text."""
    names, text = list(names), wanted.strip().casefold()
    found = [index for index, name in enumerate(names) if name.casefold() == text]
    part = re.compile(("" if within_words else "(?<![a-z])") + re.escape(text))
    found = found or [index for index, name in enumerate(names) if text and part.search(name.casefold())]
    if len(found) == 1:
        return found[0]
    choices = ", ".join(f'"{names[index]}"' for index in (found or range(len(names)))[:30]) or "none"
    if found:
        raise Refusal(f'"{wanted}" is ambiguous: {choices}')
    raise Refusal(f'no {kind} is called "{wanted}"; there are: {choices}')
