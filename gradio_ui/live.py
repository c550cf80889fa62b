"""The live picture of the desktop. Holding it open also keeps the sandbox running between tasks."""

import asyncio

from starlette.responses import PlainTextResponse, Response

import omnitool

_RETRY_S = 3
_LONG_POLL_S = 2


class LiveView:
    def __init__(self, settings: omnitool.Settings) -> None:
        self._settings = settings
        self._view: omnitool.View | None = None
        self._problem = "Starting the desktop…"

    async def keep_open(self) -> None:
        while True:
            try:
                async with omnitool.open_desktop(self._settings) as desktop:
                    self._view = desktop.view
                    while True:
                        await desktop.view.next_update(_RETRY_S)
                        await desktop.ready()
            except omnitool.OmnitoolError as error:
                self._view, self._problem = None, str(error)
                # Servers lock out a client that keeps sending a wrong password.
                if "password" in self._problem:
                    return
            await asyncio.sleep(_RETRY_S)

    async def picture(self, after: int = -1) -> Response:
        """The picture, once it is newer than version `after`."""
        if not (view := self._view):
            return PlainTextResponse(self._problem, 503)
        if view.version == after:
            await view.next_update(_LONG_POLL_S)
        if view.version == after:
            return Response(status_code=204)
        headers = {"X-Version": str(view.version), "Cache-Control": "no-store"}
        jpeg = await asyncio.to_thread(omnitool.encode_jpeg, view.pixels)
        return Response(jpeg, media_type="image/jpeg", headers=headers)
