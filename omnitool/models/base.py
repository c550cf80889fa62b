"""The Model seam."""

from dataclasses import dataclass
from typing import Any, Literal, Protocol

from pydantic import BaseModel

from omnitool.screen import Pixels


@dataclass(frozen=True, eq=False)
class Message:
    role: Literal["system", "user", "assistant"]
    text: str
    image: Pixels | None = None


class Usage(BaseModel, frozen=True):
    """Token counts are None where a server does not report them."""

    calls: int = 0
    input_tokens: int | None = 0
    output_tokens: int | None = 0
    cost: float | None = 0
    """In US dollars; None if a price or a count is unknown."""

    def __add__(self, other: "Usage") -> "Usage":
        pairs = ((name, count, getattr(other, name)) for name, count in self)
        return Usage(**{name: None if None in (ours, theirs) else ours + theirs for name, ours, theirs in pairs})


@dataclass(frozen=True)
class Completion:
    text: str
    usage: Usage
    cut_off: bool = False


class Meter(Protocol):
    """Hears of every call to any model, whether or not it leads to a step."""

    def add_usage(self, usage: Usage) -> None: ...

    def add_exchange(self, exchange: dict[str, Any]) -> None:
        """One HTTP request and its answer, without keys."""


class Model(Protocol):
    async def complete(self, messages: list[Message]) -> Completion: ...
