"""Settings in, a ready model out."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, aclosing, asynccontextmanager

from omnitool.errors import InputError
from omnitool.models.adapter import Adapter
from omnitool.models.anthropic_messages import AnthropicMessages
from omnitool.models.base import Meter
from omnitool.models.chat_completions import ChatCompletions, DashScope, Groq
from omnitool.models.discovery import discover, only_model
from omnitool.models.endpoint import Cast, Endpoint, cast_of, main_endpoint
from omnitool.models.presets import Wire
from omnitool.models.prices import is_priced
from omnitool.models.responses import Responses
from omnitool.models.team import Team
from omnitool.settings import Settings

_ADAPTERS: dict[Wire, type[Adapter]] = {
    "anthropic": AnthropicMessages,
    "bedrock": AnthropicMessages,
    "vertex": AnthropicMessages,
    "responses": Responses,
    "chat": ChatCompletions,
    "groq": Groq,
    "dashscope": DashScope,
}


def choose_model(settings: Settings) -> Settings:
    """The same settings, naming the model to use; or an InputError that says what is missing. It may block."""
    if not settings.model and not settings.base_url:
        model, base_url = discover(settings)
        settings = settings.model_copy(update={"model": model, "base_url": base_url, "api_key": None})
    main = main_endpoint(settings.model_copy(update={"model": settings.model or "compatible"}))
    settings = settings.model_copy(update={"model": f"{main.preset.name}:{main.name or only_model(main)}"})
    _check(cast_of(settings), settings)
    return settings


def _check(cast: Cast, settings: Settings) -> None:
    main = cast.chain[0]
    if main.pointing == "native" and not main.computer_tool:
        raise InputError(f"{main} has no native computer tool here. Use --pointing marks or coordinates.")
    if main.pointing == "native" and (cast.ground or settings.coordinates not in (None, "pixels")):
        raise InputError("A native computer tool points by itself, in pixels. Use --pointing marks or coordinates.")
    if main.pointing != "marks" and not settings.screenshots:
        raise InputError("With --screenshots 0 a model can only point with --pointing marks.")
    for each in cast.everyone:
        if not each.name:
            raise InputError(f"Name a model, as {each.preset.name}:NAME.")
        if settings.max_cost and not is_priced(each):
            remedy = "Give its --price, or leave" if each is main else "Leave"
            raise InputError(f"The price of {each} is unknown, so --max-cost cannot be kept. {remedy} the limit out.")


@asynccontextmanager
async def open_adapter(endpoint: Endpoint, meter: Meter | None = None) -> AsyncIterator[Adapter]:
    def connect() -> Adapter:
        is_priced(endpoint)  # which loads the table
        return _ADAPTERS[endpoint.preset.wire](endpoint, meter)

    async with aclosing(await asyncio.to_thread(connect)) as adapter:  # importing an SDK takes most of a second
        yield adapter


@asynccontextmanager
async def open_model(settings: Settings, meter: Meter | None = None) -> AsyncIterator[Team]:
    """For settings that `choose_model` has returned."""
    cast = cast_of(settings)
    async with AsyncExitStack() as stack:
        opened = [await stack.enter_async_context(open_adapter(each, meter)) for each in cast.everyone]
        ground = opened.pop() if cast.ground else None
        yield Team(opened[: len(cast.chain)], opened[len(cast.chain) :], ground)
