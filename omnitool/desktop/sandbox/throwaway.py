"""Sandboxes that last as long as one piece of work."""

import asyncio
import fcntl
import re
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from omnitool.desktop.sandbox import homes
from omnitool.desktop.sandbox.control import Sandbox
from omnitool.desktop.sandbox.places import Places

THROWAWAY_NAME = re.compile(r"tmp-[0-9a-f]{12}")


@asynccontextmanager
async def throwaway() -> AsyncIterator[str]:
    """The name of a new sandbox, not yet started. Afterwards none of its processes or files is left."""
    for abandoned in Places.all():
        abandoned.erase_if_abandoned()
    name = f"tmp-{secrets.token_hex(6)}"
    places = Places.named(name)
    with places.lock_file("owner") as owner:
        fcntl.flock(owner, fcntl.LOCK_EX)
        places.throwaway_marker.touch()
        try:
            yield name
        finally:
            try:
                await asyncio.shield(Sandbox(places=places).stop())
            finally:
                homes.erase(places.root)
