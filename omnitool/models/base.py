"""The Model seam."""

from dataclasses import dataclass
from typing import Any, Literal, Protocol

from pydantic import BaseModel, model_validator

from omnitool.screen import Pixels


@dataclass(frozen=True, eq=False)
class Message:
    role: Literal["system", "user", "assistant"]
    text: str
    image: Pixels | None = None
    stable: bool = False
    """Whether the next request is likely to be the same up to here, so that caching it pays."""
    schema: dict[str, Any] | None = None
    """The strict JSON schema of the answer, for providers that can enforce one."""


class Usage(BaseModel, frozen=True):
    """Token counts are None where a server does not report them."""

    calls: int = 0
    input_tokens: int | None = 0
    output_tokens: int | None = 0
    cached_tokens: int | None = 0
    """The part of the input that was read from a provider's cache."""
    cost: float | None = 0
    """In US dollars; None if a price or a count is unknown."""

    @model_validator(mode="before")
    @classmethod
    def _calls_are_not_free(cls, fields: Any) -> Any:
        return {"cost": None} | fields if isinstance(fields, dict) and fields.get("calls") else fields

    @property
    def cost_in_words(self) -> str:
        return "cost unknown" if self.cost is None else f"${self.cost:.4f}"

    def __add__(self, other: "Usage") -> "Usage":
        pairs = ((name, count, getattr(other, name)) for name, count in self)
        return Usage(**{name: None if None in (ours, theirs) else ours + theirs for name, ours, theirs in pairs})


@dataclass(frozen=True)
class Completion:
    text: str
    usage: Usage
    cut_off: bool = False


class UnusableReply(Exception):
    """Its message is written for the model."""


class Meter(Protocol):
    """Hears of every call to any model, whether or not it leads to a step."""

    def add_usage(self, usage: Usage) -> None: ...

    def add_exchange(self, exchange: dict[str, Any]) -> None:
        """One HTTP request and its answer, without keys."""


class Tally:
    """The Meter for calls that have no run folder."""

    usage = Usage()

    def add_usage(self, usage: Usage) -> None:
        self.usage += usage

    def add_exchange(self, exchange: dict[str, Any]) -> None:
        pass


class Model(Protocol):
    async def complete(self, messages: list[Message]) -> Completion: ...
