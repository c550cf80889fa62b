"""Settings in; a ready desktop, parser and model out. Each part is imported only when it is used."""

import asyncio
import sys
import threading
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, aclosing, asynccontextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from omnitool.desktop.base import Desktop
from omnitool.desktop.guest import Guest
from omnitool.desktop.vnc import open_vnc
from omnitool.desktop.vnc_link import Endpoint
from omnitool.errors import DesktopError, InputError
from omnitool.models.base import Model
from omnitool.parser import Parser
from omnitool.screen import Pixels, Screen
from omnitool.settings import DEFAULT_VM, NO_MODEL, Settings

if TYPE_CHECKING:
    from omniparserserver.pipeline import Pipeline
    from omnitool.desktop.sandbox.control import Sandbox
    from omnitool.models.chat_completions import ChatCompletions


def choose_desktop(settings: Settings) -> Settings:
    """The same settings, naming the desktop that "auto" stands for now: a running omnibox, else the sandbox."""
    if settings.desktop != "auto":
        return settings
    from omnibox.status import running_vm

    vm = running_vm()
    return settings.model_copy(update={"desktop": vm.desktop if vm else "sandbox"})


def open_desktop(settings: Settings) -> AbstractAsyncContextManager[Desktop]:
    kind, _, which = choose_desktop(settings).desktop.partition(":")
    if kind == "sandbox":
        return sandbox(settings).open()
    if kind == "omnibox":
        return _open_omnibox(which or DEFAULT_VM, settings.keyboard)
    if kind == "local":
        from omnitool.desktop.local import open_local

        return open_local(which or None)
    password = settings.vnc_password.get_secret_value() if settings.vnc_password else None
    guest = None
    if settings.guest_url and settings.guest_token:
        guest = Guest.at(settings.guest_url, settings.guest_token.get_secret_value())
    return open_vnc(Endpoint.from_url(settings.desktop, password), guest, settings.keyboard)


@asynccontextmanager
async def _open_omnibox(name: str, keyboard: str | None) -> AsyncIterator[Desktop]:
    from omnibox.status import running_record

    vm, record = await asyncio.to_thread(running_record, name)
    endpoint = replace(Endpoint.from_url(record.vnc_url, record.credentials.vnc), name=vm.desktop)
    guest = Guest.at(record.helper_url, record.credentials.helper)
    async with open_vnc(endpoint, guest, keyboard or record.spec.keyboard) as desktop:
        yield desktop


def sandbox(settings: Settings) -> "Sandbox":
    if sys.platform != "linux":
        raise DesktopError("The sandbox needs Linux. Start a VM with `omnitool vm create`, or name a --desktop.")
    from omnitool.desktop.sandbox.control import Sandbox

    return Sandbox(settings.sandbox_internet, allow_code=settings.allow_code)


def make_parser(settings: Settings) -> Parser:
    if settings.parser_url:
        from omnitool.parser_client import HttpParser

        return HttpParser(
            settings.parser_url, settings.parser_token.get_secret_value() if settings.parser_token else None
        )
    return _InProcessParser(settings.icon_folder)


class _InProcessParser:
    """Loads the models at the first parse, once for the process."""

    _loading = threading.Lock()

    def __init__(self, icon_folder: Path | None) -> None:
        self._icon_folder = icon_folder

    async def parse(self, pixels: Pixels) -> Screen:
        return await asyncio.to_thread(self._parse, pixels)

    def _parse(self, pixels: Pixels) -> Screen:
        with self._loading:
            pipeline = _pipeline(self._icon_folder)
        return pipeline.run(pixels)


@cache
def _pipeline(icon_folder: Path | None) -> "Pipeline":
    from omniparserserver.pipeline import Pipeline

    return Pipeline(icon_folder=icon_folder)


def model_address(settings: Settings) -> tuple[str, str]:
    """The model's name and its server's address, or an InputError that says what is missing."""
    if not settings.model:
        raise InputError(NO_MODEL)
    provider, _, name = settings.model.partition(":")
    if provider.lower() != "compatible" or not name:
        raise InputError(f"Unknown model {settings.model!r}: write it as compatible:NAME, and give --base-url.")
    if not settings.base_url:
        raise InputError(f"{settings.model} needs --base-url, such as http://127.0.0.1:11434/v1")
    return name, settings.base_url


@asynccontextmanager
async def open_model(settings: Settings) -> AsyncIterator[Model]:
    def connect() -> "ChatCompletions":
        from omnitool.models.chat_completions import ChatCompletions

        key = settings.api_key.get_secret_value() if settings.api_key else None
        return ChatCompletions(*model_address(settings), key)

    async with aclosing(await asyncio.to_thread(connect)) as model:  # importing the SDK takes most of a second
        yield model
