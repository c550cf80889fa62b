"""The Model seam."""

from dataclasses import dataclass
from typing import Literal, Protocol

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

    def __add__(self, other: "Usage") -> "Usage":
        pairs = ((name, count, getattr(other, name)) for name, count in self)
        return Usage(**{name: None if None in (ours, theirs) else ours + theirs for name, ours, theirs in pairs})


@dataclass(frozen=True)
class Completion:
    text: str
    usage: Usage
    cut_off: bool = False


class Model(Protocol):
    async def complete(self, messages: list[Message]) -> Completion: ...
