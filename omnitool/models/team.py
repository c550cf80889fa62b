"""Several models as one: a chain that falls back, and the voters beside it."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from time import monotonic
from typing import TypeVar

from omnitool.errors import ModelError
from omnitool.models.adapter import Adapter
from omnitool.models.base import Completion, Message

T = TypeVar("T")
REST_S = 60
_LONGEST_REST_S = 900


class Team:
    def __init__(self, chain: Sequence[Adapter], voters: Sequence[Adapter] = (), ground: Adapter | None = None) -> None:
        self.chain, self.voters, self.ground = chain, voters, ground
        self._rests: dict[Adapter, tuple[float, float]] = {}
        """Until when, and for how long."""

    async def complete(self, messages: list[Message]) -> Completion:
        return await self.first_to(lambda model: model.complete(messages))

    async def first_to(self, work: Callable[[Adapter], Awaitable[T]]) -> T:
        """One that has failed goes to the back for a while, and for twice as long each time."""
        problems = []
        for model in sorted(self.chain, key=lambda model: self._rests.get(model, (0, 0))[0] > monotonic()):
            try:
                result = await work(model)
            except ModelError as error:
                if len(self.chain) == 1:
                    raise
                rest = min(2 * self._rests[model][1], _LONGEST_REST_S) if model in self._rests else REST_S
                self._rests[model] = monotonic() + rest, rest
                problems.append(f"{model.endpoint}: {error}")
            else:
                self._rests.pop(model, None)
                return result
        raise ModelError(f"Every model failed. {' | '.join(problems)}")


async def poll(work: Sequence[Awaitable[T]]) -> list[T]:
    """The answers of those who gave one. Count a majority against all who were asked."""
    results = await asyncio.gather(*work, return_exceptions=True)
    errors = [result for result in results if isinstance(result, BaseException)]
    if unforeseen := [error for error in errors if not isinstance(error, ModelError)]:
        raise unforeseen[0]
    if 2 * len(errors) >= len(results):
        raise errors[0]
    return [result for result in results if not isinstance(result, BaseException)]


def majority(votes: Sequence[T], asked: int, agree: Callable[[T, T], bool]) -> list[T]:
    """The votes that agree, if they are more than half; otherwise none."""
    camps = ([other for other in votes if agree(vote, other)] for vote in votes)
    largest: list[T] = max(camps, key=len, default=[])
    return largest if 2 * len(largest) > asked else []
