"""Settings in, a desktop out."""

import asyncio
import os
import sys
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, AbstractContextManager, asynccontextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote, urlsplit

from platformdirs import user_data_path

from omnitool.desktop.base import Desktop
from omnitool.desktop.guest import Guest
from omnitool.desktop.vnc import open_vnc
from omnitool.desktop.vnc_link import Endpoint
from omnitool.errors import DesktopError, InputError
from omnitool.files import held
from omnitool.settings import Settings
from omnitool.settings.base import is_loopback
from omnitool.settings.desktop import DEFAULT_VM

if TYPE_CHECKING:
    from omnitool.desktop.sandbox.control import Sandbox


def choose_desktop(settings: Settings) -> Settings:
    """The same settings, naming the desktop that "auto" stands for now: a running omnibox, else the sandbox."""
    if settings.desktop != "auto":
        return settings
    from omnibox.status import running_vm

    vm = running_vm()
    return settings.model_copy(update={"desktop": vm.desktop if vm else "sandbox"})


def hold_desktop(settings: Settings) -> AbstractContextManager[None]:
    """One run at a time acts on a desktop."""
    name = settings.desktop
    if name.startswith("vnc:"):
        address = urlsplit(name)
        name = f"vnc {'localhost' if is_loopback(address.hostname) else address.hostname} {address.port or 5900}"
    elif name.startswith("local"):
        name = f"local {(name.partition(':')[2] or os.environ.get('DISPLAY', '')).removeprefix(':').removesuffix('.0')}"
    path = user_data_path("omnitool") / "locks" / quote(name, safe="")
    if name.startswith("sandbox:"):
        path = sandbox(settings).places.root / "run.lock"  # so that it goes when the sandbox does
    return held(path, DesktopError(f"Another run is using the desktop {settings.desktop}. Stop it, or wait for it."))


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
    """The sandbox that the settings name, or else the default one."""
    _need_linux()
    from omnitool.desktop.sandbox.control import Sandbox
    from omnitool.desktop.sandbox.places import Places
    from omnitool.desktop.sandbox.throwaway import THROWAWAY_NAME

    kind, _, name = settings.desktop.partition(":")
    places = Places.named(name if kind == "sandbox" else "")
    if THROWAWAY_NAME.fullmatch(name) and not places.root.exists():
        raise InputError(f"{settings.desktop} was made for one run and is gone, so nothing can go on there.")
    return Sandbox(settings.sandbox_internet, places, settings.allow_code)


def sandboxes() -> list["Sandbox"]:
    _need_linux()
    from omnitool.desktop.sandbox.control import Sandbox
    from omnitool.desktop.sandbox.places import Places

    return [Sandbox(places=places) for places in Places.all()]


@asynccontextmanager
async def throwaway_sandbox(settings: Settings, home: Path | bytes | None = None) -> AsyncIterator[Settings]:
    """The same settings, naming a new sandbox with a copy of that home, or an empty one.

    It starts when it is opened. Afterwards nothing is left of it. If this process is killed, it goes by itself
    if it was running, and else when the next one is made.
    """
    _need_linux()
    from omnitool.desktop.sandbox.throwaway import throwaway

    async with throwaway() as name:
        own = settings.model_copy(update={"desktop": f"sandbox:{name}", "guest_url": None})
        await sandbox(own).reset(home)
        yield own


def _need_linux() -> None:
    if sys.platform != "linux":
        raise DesktopError("The sandbox needs Linux. Start a VM with `omnitool vm create`, or name a --desktop.")
