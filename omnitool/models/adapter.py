"""What all wire formats share: fitting pictures, doing without what a server refuses, metering, and errors."""

import re
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any, TypeVar

from omnitool.errors import ModelError, OmnitoolError
from omnitool.models.base import Completion, Message, Meter, Usage
from omnitool.models.endpoint import Endpoint
from omnitool.models.pictures import as_base64, resize, size_of
from omnitool.models.transport import last_answer, without_key
from omnitool.screen import Pixels

Json = dict[str, Any]
Got = TypeVar("Got", bound=Completion)
_NO_PICTURE = "\n(There is no picture, since this model reads text only.)"
_SEES_NOTHING = re.compile(
    r"(not|n't|no endpoints found that) (support|accept)\w* (image|vision|multi-?modal)"
    r"|not an? (multi-?modal|vision|vlm)"
    r"|(image|vision|multi-?modal)[\w ]{0,20} (not|only) supported|content\W* must be a string|variant .image_url",
    re.IGNORECASE,
)
_CALLED = {
    "format": "format|schema|grammar|json",
    "temperature": "temperature",
    "effort": "effort|reasoning",
    "thinking": "adaptive|thinking.(type|display)",
}
"""What a request can do without, and the words in which servers refuse it."""


class Refusal(ModelError):
    def __init__(self, message: str, status: int, body: str) -> None:
        super().__init__(message)
        self.status, self.body = status, body


def refusal(endpoint: Endpoint, status: int, body: str) -> Refusal:
    body = without_key(body, endpoint.key)
    problem = f"answered HTTP {status}: {body[:300]}"
    if status == 401 or (status in (400, 403) and re.search(r"api.?key|credential|security token|^$", body, re.I)):
        problem = f"{'refused the key' if endpoint.key else 'needs a key'} in {endpoint.key_place} (HTTP {status})"
    elif status == 404:
        problem += f" (`omnitool models {endpoint.preset.name}` lists its models)"
    return Refusal(f"{server_of(endpoint)} {problem}", status, body)


def server_of(endpoint: Endpoint) -> str:
    return f"The model's server at {endpoint.url}" if endpoint.url else endpoint.preset.title


class Adapter(ABC):
    def __init__(self, endpoint: Endpoint, meter: Meter | None) -> None:
        self.endpoint, self._meter = endpoint, meter
        self.blind = endpoint.options.screenshots == 0
        self._refused: set[str] = set()
        self._client = self._connect()

    @abstractmethod
    def _connect(self) -> Any:
        """The SDK's client."""

    @abstractmethod
    async def _complete(self, messages: list[Message], extras: Json) -> Completion: ...

    async def aclose(self) -> None:
        await self._client.close()

    async def complete(self, messages: list[Message]) -> Completion:
        schema = next((message.schema for message in messages if message.schema), None)
        while True:
            try:
                return await self._call(lambda extras: self._complete(self._showable(messages), extras), schema)
            except Refusal as error:
                if self.blind or not _SEES_NOTHING.search(error.body):
                    raise
                self.blind = True

    def require_sight(self) -> None:
        if self.blind:
            raise ModelError(f"{self.endpoint} takes no pictures, so it can only point with --pointing marks.")

    def encode(self, pixels: Pixels) -> str:
        fitted = resize(pixels, self.endpoint.picture_size(size_of(pixels)))
        return as_base64(fitted, self.endpoint.limits.file_bytes)

    def data_url(self, pixels: Pixels) -> str:
        return f"data:image/jpeg;base64,{self.encode(pixels)}"

    def _showable(self, messages: list[Message]) -> list[Message]:
        pictured = [message for message in messages if message.image is not None]
        dropped = pictured if self.blind else pictured[: -self.endpoint.limits.images]
        note = _NO_PICTURE if self.blind else "\n(This picture is left out.)"
        return [replace(each, text=each.text + note, image=None) if each in dropped else each for each in messages]

    def _extras(self, schema: Json | None) -> Json:
        options = self.endpoint.options
        structured = bool(self.endpoint.preset.structured) if options.structured is None else options.structured
        wanted = {
            "format": schema if structured else None,
            "temperature": options.temperature if self.endpoint.family.takes_temperature else None,
            "effort": options.effort,
        }
        return {name: value for name, value in wanted.items() if value is not None}

    async def _call(self, send: Callable[[Json], Awaitable[Got]], schema: Json | None = None, **more: Any) -> Got:
        """Send with the optional parameters, less those that this server turns out to refuse."""
        suspected: set[str] = set()
        while True:
            wanted = self._extras(schema) | more
            extras = {name: value for name, value in wanted.items() if name not in self._refused | suspected}
            last_answer.set(None)
            try:
                completion = await send(extras)
            except OmnitoolError:
                raise
            except Exception as cause:  # four SDKs and two clouds' credentials, each with its own tree
                error = self._explain(cause)
                if not (blamed := _blamed(error, extras)):
                    raise error from None
                suspected.add(blamed)
            else:
                self._refused |= suspected
                self._count(completion.usage)
                return completion

    def _count(self, usage: Usage) -> None:
        if self._meter:
            self._meter.add_usage(usage)

    def _explain(self, error: Exception) -> ModelError:
        endpoint, answer, kind = self.endpoint, last_answer.get(), type(error).__name__
        if isinstance(error.__cause__, OmnitoolError):  # the record could not be written
            raise error.__cause__
        if answer and answer[0] >= 300:
            return refusal(endpoint, *answer)
        if "Timeout" in kind:
            problem = f"did not answer within {endpoint.options.model_timeout:g} s (--model-timeout)"
        elif "Connection" in kind:
            problem = f"cannot be reached: {error.__cause__ or error}"
        elif answer:
            ending = endpoint.preset.path or "/v1"
            problem = f"gave no usable answer; check that --base-url ends in {ending}. It sent: {answer[1][:1000]}"
        else:
            problem = f"cannot be called: {error}"
        return ModelError(f"{server_of(endpoint)} {without_key(problem, endpoint.key)[:300]}")


def _blamed(error: ModelError, extras: Json) -> str | None:
    if not isinstance(error, Refusal) or error.status not in (400, 422, 500, 501) or _SEES_NOTHING.search(error.body):
        return None
    named = next((name for name in extras if re.search(_CALLED[name], error.body, re.IGNORECASE)), None)
    unexplained = "format" in extras and error.status < 500 and "key" not in error.body.lower()
    return named or ("format" if unexplained else None)
