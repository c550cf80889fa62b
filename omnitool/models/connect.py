"""Settings in, a ready model out."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from typing import TYPE_CHECKING

from omnitool.errors import InputError
from omnitool.models.base import Meter, Model
from omnitool.settings import Settings

if TYPE_CHECKING:
    from omnitool.models.chat_completions import ChatCompletions

NO_MODEL = (
    "No model is configured. Add --model compatible:NAME --base-url URL for any Chat Completions server "
    "with a vision model, and put its key, if it needs one, in OMNITOOL_API_KEY."
)


def choose_model(settings: Settings) -> Settings:
    """The same settings, naming the model to use; or an InputError that says what is missing. It may block."""
    if not settings.model:
        raise InputError(NO_MODEL)
    provider, _, name = settings.model.partition(":")
    if provider.lower() != "compatible" or not name:
        raise InputError(f"Unknown model {settings.model!r}: write it as compatible:NAME, and give --base-url.")
    if not settings.base_url:
        raise InputError(f"{settings.model} needs --base-url, such as http://127.0.0.1:11434/v1")
    return settings


@asynccontextmanager
async def open_model(settings: Settings, meter: Meter | None = None) -> AsyncIterator[Model]:
    def connect() -> "ChatCompletions":
        from omnitool.models.chat_completions import ChatCompletions

        assert settings.model and settings.base_url
        key = settings.api_key.get_secret_value() if settings.api_key else None
        return ChatCompletions(settings.model.partition(":")[2], settings.base_url, key, meter)

    async with aclosing(await asyncio.to_thread(connect)) as model:  # importing the SDK takes most of a second
        yield model
