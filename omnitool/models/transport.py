"""The HTTP client under every SDK. It lets out no foreign credentials, and records each attempt."""

import json
import re
from contextvars import ContextVar
from time import monotonic, time
from types import ModuleType
from typing import Any

from omnitool.models import keys
from omnitool.models.base import Meter
from omnitool.models.endpoint import Endpoint

FORMAT_VERSION = 1
_PLAIN_HEADERS = {"host", "accept", "accept-encoding", "connection", "content-type", "content-length", "user-agent"}
_PLAIN_HEADERS |= {"x-stainless-raw-response"}  # an SDK reads this one back from its own request
_PLAIN_HEADERS |= {"anthropic-version", "anthropic-beta"}
_PICTURE = re.compile(r"(?:data:image/\w+;base64,)?/9j/[A-Za-z0-9+/=]{200,}")
_LONGEST_BODY = 2_000_000
last_answer: ContextVar[tuple[int, str] | None] = ContextVar("last_answer", default=None)
"""The status and body of this task's latest attempt, which the SDKs' errors each tell differently, or wrongly."""


def without_key(text: str, key: str | None) -> str:
    """Some servers repeat it. One of a few letters is a placeholder, and would match all over the text."""
    return text.replace(json.dumps(key)[1:-1], "[key]").replace(key, "[key]") if key and len(key) > 5 else text


def http_client(library: ModuleType, endpoint: Endpoint, meter: Meter | None) -> Any:
    """`library` is httpx or httpx2, whichever the SDK is built on."""
    # The SDKs add headers from their provider's variables, which are meant for that provider alone.
    preset = endpoint.preset
    at_home = preset.in_a_cloud or (
        preset.wire != "chat" and preset.name != "azure" and keys.is_own(preset, endpoint.url)
    )

    class Client(library.AsyncClient):  # type: ignore[misc, name-defined]
        async def send(self, request: Any, **options: Any) -> Any:
            if not at_home:
                _strip(request.headers, endpoint)
            request.headers.pop("x-dashscope-sdk-session-id", None)  # telemetry
            last_answer.set(None)
            began, outcome = monotonic(), dict[str, Any]()
            token = request.headers.get("authorization", "").removeprefix("Bearer ")
            try:
                # A redirect would take the key and the screenshot somewhere else.
                response = await super().send(request, **options | {"follow_redirects": False})
                await response.aread()
                last_answer.set((response.status_code, response.text))
                outcome = {"status": response.status_code, "response": _readable(response.text, endpoint.key or token)}
                return response
            except BaseException as error:
                outcome = {"status": None, "error": without_key(repr(error), endpoint.key)}
                raise
            finally:
                if meter:
                    head = {"format_version": FORMAT_VERSION, "time": round(time(), 3), "model": str(endpoint)}
                    sent = {"url": str(request.url), "request": _readable(request.content.decode(), endpoint.key)}
                    meter.add_exchange(head | sent | outcome | {"seconds": round(monotonic() - began, 3)})

    timeout = library.Timeout(endpoint.options.model_timeout, connect=min(10, endpoint.options.model_timeout))
    return Client(timeout=timeout, trust_env=not endpoint.on_this_machine)  # no proxy for this machine


def _strip(headers: Any, endpoint: Endpoint) -> None:
    for name in set(headers) - _PLAIN_HEADERS:
        del headers[name]
    if endpoint.key:
        headers["Authorization"] = f"Bearer {endpoint.key}"


def _readable(body: str, key: str | None) -> Any:
    body = _PICTURE.sub(lambda match: f"[JPEG, {len(match[0]) * 3 // 4} bytes]", without_key(body, key))
    try:
        return json.loads(body[:_LONGEST_BODY])
    except (ValueError, RecursionError):
        return body[:_LONGEST_BODY]
