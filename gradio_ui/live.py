"""The UI's own connection to the desktop. Holding it open also keeps the sandbox running between tasks."""

import asyncio
from contextlib import suppress

import omnitool
from gradio_ui.changes import Changes

_RETRY_S = 3


class LiveView:
    def __init__(self) -> None:
        self.desktop: omnitool.Desktop | None = None
        self.problem = ""
        self.changes = Changes()
        self._keeping: asyncio.Task[None] | None = None

    async def show(self, settings: omnitool.Settings) -> None:
        await self.close()
        self._set(None, "Starting the desktop…")
        self._keeping = asyncio.create_task(self._keep_open(settings))

    async def close(self) -> None:
        if keeping := self._keeping:
            self._keeping = None
            keeping.cancel()
            await asyncio.wait([keeping])

    async def _keep_open(self, settings: omnitool.Settings) -> None:
        while True:
            # A pointer thrown into a corner of the local screen stops a run, and is no reason to stop watching.
            with suppress(omnitool.Stopped):
                try:
                    async with omnitool.open_desktop(settings) as desktop:
                        self._set(desktop, "")
                        while True:
                            await asyncio.sleep(_RETRY_S)
                            await desktop.ready()
                except omnitool.OmnitoolError as error:
                    self._set(None, str(error))
                    # Servers lock out a client that keeps sending a wrong password.
                    if "password" in self.problem:
                        return
                    await asyncio.sleep(_RETRY_S)

    def _set(self, desktop: omnitool.Desktop | None, problem: str) -> None:
        if (desktop, problem) != (self.desktop, self.problem):
            self.desktop, self.problem = desktop, problem
            self.changes.announce()
