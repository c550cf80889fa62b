"""The actions: one JSON shape for models, `omnitool do` and run folders."""

import json
import re
import unicodedata
from collections.abc import Iterable
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    TypeAdapter,
    ValidationError,
    model_validator,
)

from omnitool.errors import InputError, explain, quoted
from omnitool.keys import MODIFIERS, parse_chord
from omnitool.screen import Box, Point

MAX_TEXT = 20_000
MAX_BATCH = 100
MAX_CELLS = 500


class _Written(float):
    """A number that keeps its spelling, so that {"text": 19.90} types 19.90."""

    def __init__(self, spelling: str) -> None:
        self._spelling = spelling

    def __str__(self) -> str:
        return str(self._spelling)


def _unambiguous(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if twice := [name for name, value in pairs if value is not fields[name] and value != fields[name]]:
        raise ValueError(f"the key {twice[0][:40]!r} has two values")
    return fields


def read_json(text: str, strict: bool = True) -> Any:
    """JSON that holds actions. Raises ValueError, also for what could be misread or could not be saved."""
    try:
        value = json.loads(text, strict=strict, parse_float=_Written, object_pairs_hook=_unambiguous)
        json.dumps(value, ensure_ascii=False).encode()  # half of a surrogate pair
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    return value


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _target(value: Any) -> int | str | Point:
    match value:
        case int() if not isinstance(value, bool) and value >= 0:
            return value
        case str() if value.strip():
            return value
        case [x, y] if is_number(x) and is_number(y) and x % 1 == y % 1 == 0:
            return int(x), int(y)
    raise ValueError("a target is a mark's number, a label, or [x, y] in whole pixels")


def _chord(text: str) -> str:
    parse_chord(text)
    return text


def _modifiers(text: str) -> str:
    if not set(parse_chord(text)) <= set(MODIFIERS):
        raise ValueError(f"only these keys can be held: {', '.join(MODIFIERS)}")
    return text


def _typable(text: str) -> str:
    text = text.replace("\r\n", "\n")
    for char in text:
        if unicodedata.category(char) in ("Cc", "Cs") and char not in "\n\t":
            raise ValueError(f"U+{ord(char):04X} cannot be typed; use the key action for keys")
    return text


def split_cell(text: str) -> tuple[str, str]:
    """The sheet's name, if any, and the address, from Excel's spelling or Calc's."""
    pattern = r"(?:\$?([^\x00-\x1f]{1,40})[.!])?\$?([A-Za-z]{1,3})\$?([1-9][0-9]{0,6})"
    if not (match := re.fullmatch(pattern, text.strip())):
        raise ValueError(f"{text[:60]!r} is not a cell such as B2 or Sheet2!B2")
    sheet = match[1] or ""
    if len(sheet) > 2 and sheet[0] == sheet[-1] == "'":
        sheet = sheet[1:-1].replace("''", "'")
    return sheet, match[2].upper() + match[3]


def _cell(text: str) -> str:
    _typable(split_cell(text)[0])
    return text


def _cell_value(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError('for a truth value, give the formula "=TRUE()" or "=FALSE()"')
    if isinstance(value, int) and abs(value) >= 10**15:
        raise ValueError("a spreadsheet keeps only 15 digits of a number; give this one as a string")
    return value


def _one_cell(text: str) -> str:
    if "\n" in _typable(text) or "\t" in text or len(text) > MAX_TEXT:
        raise ValueError("a cell takes one line of text, without tabs")
    return text


Target = Annotated[Any, PlainValidator(_target)]
"""A mark (int), a label (str) or a point."""

Button = Literal["left", "middle", "right"]
Direction = Literal["up", "down", "left", "right"]
Modifiers = Annotated[str, AfterValidator(_modifiers)]
Seconds = Annotated[float, Field(ge=0, le=600)]
Keys = Annotated[str, AfterValidator(_chord)]
Phrase = Annotated[str, Field(pattern=r"\S", max_length=2000)]
Cell = Annotated[str, AfterValidator(_cell)]
CellText = Annotated[str, AfterValidator(_one_cell)]
CellValue = Annotated[int | Annotated[float, Field(allow_inf_nan=False)] | CellText, BeforeValidator(_cell_value)]


class _Action(BaseModel):
    # Models write a number where text is due: {"text": 42}.
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)


class Click(_Action):
    action: Literal["click"] = "click"
    target: Target
    button: Button = "left"
    count: int = Field(default=1, ge=1, le=3)
    hold: Modifiers | None = None


class Hover(_Action):
    action: Literal["hover"] = "hover"
    target: Target


class Drag(_Action):
    action: Literal["drag"] = "drag"
    target: Target
    to: Target
    hold: Modifiers | None = None


class Scroll(_Action):
    action: Literal["scroll"] = "scroll"
    target: Target | None = None
    direction: Direction = "down"
    amount: int = Field(default=5, ge=1, le=200)
    hold: Modifiers | None = None


class Type(_Action):
    action: Literal["type"] = "type"
    target: Target | None = None
    text: Annotated[str, Field(max_length=MAX_TEXT), AfterValidator(_typable)]
    overwrite: bool = False
    enter: bool = False


class Key(_Action):
    action: Literal["key"] = "key"
    keys: Keys
    count: int = Field(default=1, ge=1, le=200)


class Hold(_Action):
    """Holds keys down for a time, or while others are pressed."""

    action: Literal["hold"] = "hold"
    keys: Keys
    press: tuple[Keys, ...] = Field(default=(), max_length=50)
    seconds: float = Field(default=0, ge=0, le=60)


class SelectText(_Action):
    """Selects `text`, or from its start to the end of `to`."""

    action: Literal["select_text"] = "select_text"
    text: Phrase
    to: Phrase | None = None
    nth: int | None = Field(default=None, ge=1)
    """Which place is meant, from the top, if `text` stands in several."""


class SetCells(_Action):
    action: Literal["set_cells"] = "set_cells"
    cells: dict[Cell, CellValue] = {}
    """A string stays text, whatever it looks like."""
    formulas: dict[Cell, CellText] = {}

    @model_validator(mode="after")
    def _bounded(self) -> Self:
        if not 0 < len(self.cells) + len(self.formulas) <= MAX_CELLS:
            raise ValueError(f'give from 1 to {MAX_CELLS} "cells" or "formulas"')
        if not all(formula.strip("= ") for formula in self.formulas.values()):
            raise ValueError('a formula is empty; to clear a cell, give "" in "cells"')
        return self


class Open(_Action):
    action: Literal["open"] = "open"
    name: str = Field(pattern=r"\S", max_length=300)


class Switch(_Action):
    action: Literal["switch"] = "switch"
    title: str = Field(pattern=r"\S", max_length=300)


class Wait(_Action):
    action: Literal["wait"] = "wait"
    seconds: Seconds | None = None


class Expect(_Action):
    action: Literal["expect"] = "expect"
    text: str = Field(pattern=r"\S", max_length=MAX_TEXT)
    seconds: Seconds = 5
    gone: bool = False
    """Wait until the text is not on the screen."""

    @property
    def success(self) -> str:
        return "it is gone" if self.gone else "it is on the screen"

    @property
    def failure(self) -> str:
        return f'"{self.text}" did not {"go" if self.gone else "appear"} within {self.seconds:g} s'


class Zoom(_Action):
    """The next request shows this region enlarged."""

    action: Literal["zoom"] = "zoom"
    region: Box


class Note(_Action):
    action: Literal["note"] = "note"
    text: Phrase


class Read(_Action):
    action: Literal["read"] = "read"
    name: str = Field(pattern=r"\S", max_length=100)
    target: Target


class AskUser(_Action):
    action: Literal["ask_user"] = "ask_user"
    question: Phrase
    choices: tuple[Phrase, ...] = Field(default=(), max_length=20)
    secret: bool = False
    """The answer becomes a secret, which the model can have typed but never sees."""


class Code(_Action):
    """A `task` for the code agent, or one piece of `python` or `shell` to run."""

    action: Literal["code"] = "code"
    task: str = Field(default="", max_length=MAX_TEXT)
    python: str = Field(default="", max_length=MAX_TEXT)
    shell: str = Field(default="", max_length=MAX_TEXT)

    @model_validator(mode="after")
    def _one_thing(self) -> Self:
        if sum(map(bool, (self.task, self.python, self.shell))) != 1:
            raise ValueError('give one of "task", "python" and "shell"')
        return self


class Done(_Action):
    action: Literal["done"] = "done"
    answer: str = ""
    lesson: str = ""


class Fail(_Action):
    action: Literal["fail"] = "fail"
    reason: str = ""
    lesson: str = ""


Input = Click | Hover | Drag | Scroll | Type | Key | Hold
"""What the pointer and the keyboard can do in one go."""
Deed = Input | SelectText | SetCells | Open | Switch | Code
"""The actions that send something to the desktop."""

Action = Annotated[Deed | Wait | Expect | Zoom | Note | Read | AskUser | Done | Fail, Field(discriminator="action")]
_BATCH: TypeAdapter[list[Action]] = TypeAdapter(Annotated[list[Action], Field(min_length=1, max_length=MAX_BATCH)])


def parse_actions(*texts: str) -> list[Action]:
    """Actions from JSON texts, each of which holds one action or a list."""
    items = []
    for text in texts:
        try:
            value = read_json(text)
        except ValueError as error:
            example = '{"action": "click", "target": "OK"}'
            raise InputError(f"{text[:60]!r} is not JSON ({error}). An action looks like {example}") from None
        items += value if isinstance(value, list) else [value]
    try:
        return _BATCH.validate_python(items)
    except ValidationError as error:
        raise InputError(f"Bad action {explain(error)}") from None


def has_marks(actions: Iterable[Action]) -> bool:
    return any(isinstance(getattr(action, field, None), int) for action in actions for field in ("target", "to"))


def describe(action: Action, target: str | None = None) -> str:
    """The action in plain words. `target` names what its target turned out to be."""
    where = target or _name(getattr(action, "target", None))
    holding = f", holding {held}" if (held := getattr(action, "hold", None)) else ""
    match action:
        case Click(button=button, count=count):
            verb = ("", "double-", "triple-")[count - 1] + ("" if button == "left" else f"{button}-") + "click"
            return f"{verb} {where}{holding}"
        case Hover():
            return f"hover over {where}"
        case Drag():
            return f"drag {where} to {_name(action.to)}{holding}"
        case Scroll():
            return f"scroll {action.direction} {action.amount}" + (f" over {where}" if where else "") + holding
        case Type():
            text = action.text if len(action.text) <= 200 else action.text[:200] + "…"
            words = f"type {_name(text)}" + (f" into {where}" if where else "")
            return words + ", replacing its text" * action.overwrite + ", then Enter" * action.enter
        case Key():
            return f"press {action.keys}" + f" {action.count} times" * (action.count > 1)
        case Hold():
            pressing = f" and press {', '.join(action.press)}" if action.press else ""
            return f"hold {action.keys}{pressing}" + f" for {action.seconds:g} s" * bool(action.seconds)
        case SelectText():
            return f"select {_name(action.text)}" + (f" to {_name(action.to)}" if action.to else "")
        case SetCells():
            cells = [*action.cells, *action.formulas]
            return f"set {', '.join(cells[:8])}" + f" and {len(cells) - 8} more cells" * (len(cells) > 8)
        case Zoom():
            return f"zoom into {list(action.region)}"
        case Note():
            return f"note {_name(action.text)}"
        case Read():
            return f"read {_name(action.name)} from {where}"
        case AskUser():
            return f"ask {_name(action.question)}"
        case Code():
            if action.task:
                return f"have the code agent do {_name(action.task)}"
            return f"run {'Python' if action.python else 'shell'} code {_name(action.python or action.shell)}"
        case Open():
            return f"open {_name(target or action.name)}"
        case Switch():
            return f"switch to {_name(target or action.title)}"
        case Wait():
            return "wait for a change" if action.seconds is None else f"wait {action.seconds:g} s"
        case Expect():
            return f"expect {_name(action.text)}" + " to be gone" * action.gone
        case Done():
            return "done"
        case Fail():
            return "give up"


def _name(target: Target) -> str:
    if isinstance(target, int):
        return f"mark {target}"
    return "" if target is None else quoted(target)
