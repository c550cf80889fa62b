"""What the two sockets share."""

import asyncio
from collections.abc import Coroutine
from typing import Any

from starlette.websockets import WebSocketDisconnect


async def until_one_ends(*work: Coroutine[Any, Any, object]) -> None:
    """The others are cancelled, and have cleaned up by the time this returns. A closed socket is no error."""
    tasks = [asyncio.create_task(each) for each in work]
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        results = await asyncio.gather(*tasks, return_exceptions=True)
    if not any(isinstance(result, WebSocketDisconnect) for result in results):
        for result in results:
            if isinstance(result, Exception):
                raise result
