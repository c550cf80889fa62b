"""Any server that speaks OpenAI's Chat Completions."""

import base64
from typing import Any
from urllib.parse import urlsplit

import httpx2
import openai

from omnitool.errors import ModelError
from omnitool.images import encode_jpeg
from omnitool.models.base import Completion, Message, Meter, Usage
from omnitool.settings.base import is_loopback

TIMEOUT = httpx2.Timeout(600, connect=10)  # a local model on a CPU takes minutes
RETRIES = 3
_OWN_HEADERS = ("host", "accept", "accept-encoding", "connection", "content-type", "content-length", "user-agent")


class ChatCompletions:
    def __init__(self, name: str, base_url: str, api_key: str | None, meter: Meter | None) -> None:
        self._meter = meter
        self._name, self._base_url, self._api_key = name, base_url, api_key
        http = httpx2.AsyncClient(
            trust_env=not is_loopback(urlsplit(base_url).hostname),  # no proxy for this machine
            event_hooks={"request": [self._set_headers]},
        )
        self._client = openai.AsyncOpenAI(
            base_url=base_url, api_key="unused", timeout=TIMEOUT, max_retries=RETRIES, http_client=http
        )

    async def aclose(self) -> None:
        await self._client.close()

    async def complete(self, messages: list[Message]) -> Completion:
        try:
            response = await self._client.chat.completions.create(model=self._name, messages=map(_to_wire, messages))
            choice, usage = response.choices[0], response.usage
            completion = Completion(
                _text_of(choice.message.content),
                Usage(
                    calls=1,
                    input_tokens=usage.prompt_tokens if usage else None,
                    output_tokens=usage.completion_tokens if usage else None,
                ),
                cut_off=choice.finish_reason == "length",
            )
            if self._meter:
                self._meter.add_usage(completion.usage)
            return completion
        except (openai.AuthenticationError, openai.PermissionDeniedError) as error:
            problem = "refused the key in" if self._api_key else "needs a key in"
            raise self._error(f"{problem} OMNITOOL_API_KEY (HTTP {error.status_code})") from None
        except openai.APIStatusError as error:
            raise self._error(f"answered HTTP {error.status_code}: {error.response.text}") from None
        except openai.APIError as error:
            raise self._error(f"cannot be reached: {error.__cause__ or error}") from None
        except (AttributeError, LookupError, TypeError, ValueError):
            raise self._error("does not answer with a chat completion; check that --base-url ends in /v1") from None

    def _error(self, problem: str) -> ModelError:
        if self._api_key:
            problem = problem.replace(self._api_key, "[key]")  # some servers repeat it
        return ModelError(f"The model's server at {self._base_url} {problem[:300]}")

    async def _set_headers(self, request: httpx2.Request) -> None:
        # The SDK adds headers from OPENAI_* variables, which are not meant for this server.
        for name in set(request.headers) - set(_OWN_HEADERS):
            del request.headers[name]
        if self._api_key:
            request.headers["Authorization"] = f"Bearer {self._api_key}"


def _to_wire(message: Message) -> Any:
    if message.image is None:
        return {"role": message.role, "content": message.text}
    url = f"data:image/jpeg;base64,{base64.b64encode(encode_jpeg(message.image)).decode()}"
    parts = [{"type": "text", "text": message.text}, {"type": "image_url", "image_url": {"url": url}}]
    return {"role": message.role, "content": parts}


def _text_of(content: str | list[dict[str, str]] | None) -> str:
    return content if isinstance(content, str) else "".join(part.get("text", "") for part in content or ())
