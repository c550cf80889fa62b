"""A person's raw input, and how it adds up to actions."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from omnitool.actions import MAX_TEXT, Button, Click, Input, Key, Modifiers, Scroll, Type
from omnitool.desktop.view import Frame
from omnitool.errors import InputError, explain
from omnitool.screen import Box, Point

_DOUBLE_CLICK_S = 0.5
_SAME_PLACE = 5
_SAME_PANE = 40
_MAX_REPEATS = 200


class Pointer(BaseModel, frozen=True):
    action: Literal["move", "down", "up"]
    target: Point
    button: Button = "left"
    hold: Modifiers | None = None


RawInput = Pointer | Scroll | Key | Type
_RAW: TypeAdapter[RawInput] = TypeAdapter(Annotated[RawInput, Field(discriminator="action")])


def parse_input(message: object) -> RawInput:
    try:
        return _RAW.validate_python(message)
    except ValidationError as error:
        raise InputError(f"That cannot be passed to the desktop: {explain(error)}") from None


@dataclass
class Gesture:
    """One action of a person's, with the screens around it."""

    action: Input
    before: Frame
    after: Frame
    """Until the gesture is closed: the screen just before its latest input."""
    changed: list[Box] = field(default_factory=list)


def is_near(one: Point, other: Point, reach: int = _SAME_PLACE) -> bool:
    return max(abs(one[0] - other[0]), abs(one[1] - other[1])) <= reach


def joined(first: Input, second: Input, gap: float) -> Input | None:
    """The one action that two make, if they do. `gap` is the seconds between them."""
    match first, second:
        case Type(text=text), Type(text=more) if len(text + more) <= MAX_TEXT:
            return Type(text=text + more)
        case Type(text=text), Key(keys="backspace", count=count) if len(text) >= count:
            return Type(text=text[:-count])
        case Key() as one, Key() as other if one.keys == other.keys and one.count + other.count <= _MAX_REPEATS:
            return Key(keys=one.keys, count=one.count + other.count)
        case Click() as one, Click() as other if (one.button, one.hold) == (other.button, other.hold):
            if gap <= _DOUBLE_CLICK_S and one.count < 3 and is_near(one.target, other.target):
                return one.model_copy(update={"count": one.count + 1})
        case Scroll() as one, Scroll() as other if (one.direction, one.hold) == (other.direction, other.hold):
            same_pane = one.target and other.target and is_near(one.target, other.target, _SAME_PANE)
            if same_pane and one.amount + other.amount <= _MAX_REPEATS:
                return one.model_copy(update={"amount": one.amount + other.amount})
    return None
